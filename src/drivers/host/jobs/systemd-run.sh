# shellcheck shell=sh
# Detaches a program from SSH as a transient unit.

# One upgrade may be claiming the node while another releases it, and removes every file that could be a lock.
systemd_run_lock() {
  if [ "$2" = ownership ]; then eval "exec $1<${STATE%/*}"; else eval "exec $1>>$RUN/lock"; fi
  flock --wait "$3" "$1"
}

# Each start has a unit of its own, since systemd may keep an ended one loaded.
systemd_run_detach() {
  detached=$1.$$
  shift
  # Or a command whose reader has read enough would log a write error, which is none.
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
