# shellcheck shell=dash
# Runs several calls in one round trip.
# needs: host/runtimes/runtime.sh

# run_batch MARK LINE... runs the calls one at a time, so that none slows another. It prints MARK after each call's
# output, exit status and errors, so that batch.ts can split them.
run_batch() {
  local mark line
  mark=$1
  shift
  # Batched calls only read, and most start by asking about the kubelet and the runtime, so cache those answers.
  [ $# -le 2 ] || cache_node
  set +e
  for line; do
    (
      set -e
      eval "$line"
    ) </dev/null
    printf '%s\n' "$mark" "$?$mark"
    echo "$mark" >&2
  done
}
