# shellcheck shell=dash disable=SC2034
# The temporary folder in which a rehearsal stages its files, so that the node stays as it is.
# needs: host/shell/fapolicyd.sh host/shell/mounts.sh

SCRATCH_PARENTS='/var/lib /usr/local /opt'
LEAST_SCRATCH_KIBIBYTES=1048576

# open_scratch ID
open_scratch() {
  local parent
  sweep_scratch
  for parent in $SCRATCH_PARENTS; do
    if [ ! -w "$parent" ] || is_noexec "$parent"; then continue; fi
    [ $(($(stat -f -c '%a * %S / 1024' "$parent"))) -ge $LEAST_SCRATCH_KIBIBYTES ] || continue
    mkdir -m 700 "$parent/.belay-scratch.$1"
    echo "folder=$parent/.belay-scratch.$1"
    return
  done
  die "error: none of $SCRATCH_PARENTS has 1 GiB free from which programs may run"
}

# Removes the folders that a killed plan left an hour ago or more.
sweep_scratch() {
  local left
  for left in $SCRATCH_PARENTS; do
    find "$left/" -maxdepth 1 -type d -name '.belay-scratch.*' -mmin +60 -exec rm -rf {} + 2>/dev/null || true
  done
}

# in_scratch FOLDER FUNCTION [ARGUMENT...]
in_scratch() {
  SCRATCH=$1 RUN=$1
  shift
  "$@"
}

close_scratch() {
  rm -rf "$SCRATCH"
  distrust_staged
}
