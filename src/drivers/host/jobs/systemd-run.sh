# shellcheck shell=sh
# Detaches a program from SSH as a transient unit.

# detach NAME PROGRAM [ARGUMENT...]
detach() {
  detached=$1
  shift
  # Two attempts may race to here, and the loser finds the winner's unit.
  systemd-run --quiet --collect --unit "$detached" /bin/sh "$@" || is_detached "$detached"
}

is_detached() {
  case $(unit_property "$1.service" ActiveState) in active | activating | deactivating) ;; *) return 1 ;; esac
}

end_detached() {
  if is_detached "$1"; then systemctl stop "$1.service" || ! is_detached "$1"; fi
}
