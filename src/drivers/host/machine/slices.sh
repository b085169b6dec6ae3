# shellcheck shell=dash
# The slices of systemd in which pods run.
# needs: host/systemd/query.sh

POD_SLICES='kubepods.slice kubepods-besteffort.slice kubepods-burstable.slice'

# It looks on disk too: systemd may not know of a mask until the reload that comes with the kubelet's start.
is_masked() {
  [ "$(unit_property "$1" LoadState)" = masked ] ||
    [ "$(readlink "/run/systemd/system/$1")" = /dev/null ] ||
    [ "$(readlink "/etc/systemd/system/$1")" = /dev/null ]
}

unmask_slices() {
  local slice
  for slice in $POD_SLICES; do
    is_masked "$slice" || continue
    logged systemctl unmask --runtime "$slice"
    logged systemctl unmask "$slice"
  done
}
