# shellcheck shell=dash
# Runs several calls in one round trip.
# needs: host/runtimes/runtime.sh

# run_batch MARK LINE... runs these calls in turn, so that none slows another. The mark follows each call's output, its
# status and its errors.
run_batch() {
  local mark line
  mark=$1
  shift
  # These calls only look, and most begin with the same questions.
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
