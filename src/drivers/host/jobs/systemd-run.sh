# shellcheck shell=sh
# Detaches a program from SSH as a transient unit.

# detach NAME PROGRAM [ARGUMENT...]. Each start has a unit of its own, since systemd may keep an ended one loaded.
detach() {
  detached=$1.$$
  shift
  systemd-run --quiet --collect --unit "$detached.service" /bin/sh "$@"
}

is_detached() {
  [ -n "$(systemctl list-units --no-legend --state active,activating,deactivating "$1.*.service")" ]
}
