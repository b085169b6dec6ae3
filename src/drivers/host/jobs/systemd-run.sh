# shellcheck shell=dash
# Detaches a program from SSH as a transient unit. launcher.sh describes each function.
# needs: host/systemd/query.sh

# The ownership lock is on the parent of $STATE, since release_node removes belay's files while claim_node may wait.
systemd_run_lock() {
  if [ "$2" = ownership ]; then eval "exec $1<${STATE%/*}"; else eval "exec $1>>$RUN/lock"; fi
  flock --wait "$3" "$1"
}

# Each start gets a new unit name, since systemd may keep a finished unit loaded.
systemd_run_detach() {
  local detached
  detached=$1.$$
  shift
  # With SIGPIPE ignored, a command whose pipe is closed early would log a misleading write error.
  systemd-run --quiet --collect --unit "$detached.service" --property IgnoreSIGPIPE=no /bin/sh "$@"
}

systemd_run_is_detached() {
  [ -n "$(ask_systemd list-units --no-legend --state active,activating,deactivating "$1.*.service")" ]
}

systemd_run_within() {
  timeout --kill-after 10 "$@"
}

systemd_run_reboot() {
  systemd-run --quiet --collect --unit "belay-reboot.$$" --on-active 2 --timer-property AccuracySec=100ms systemctl reboot
}
