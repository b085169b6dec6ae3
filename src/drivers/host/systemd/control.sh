# shellcheck shell=dash
# Stops and starts systemd's units.
# needs: host/shell/fapolicyd.sh host/systemd/query.sh

# unit_stop UNIT SECONDS. After that time it kills only the main process, since the others may be containers.
unit_stop() {
  local waited
  logged systemctl stop --no-block "$1"
  waited=0
  while :; do
    case $(unit_property "$1" ActiveState) in inactive | failed) return ;; esac
    waited=$((waited + 1))
    if [ $waited = $(($2 * 5)) ]; then logged systemctl kill --kill-who main --signal KILL "$1" || true; fi
    sleep 0.2
  done
}

# It does not wait: a Type=notify unit with no start timeout would block systemctl forever.
unit_start() {
  # Start the unit even if this fails: the error is in the log, and the proof judges the node.
  load_trust || true
  rm -f "$(hold_drop_in "$1")"
  logged systemctl daemon-reload
  systemctl reset-failed "$1" 2>/dev/null || true
  logged systemctl start --no-block "$1"
}

hold_drop_in() {
  echo "/run/systemd/system/$1.service.d/belay-hold.conf"
}

# unit_hold UNIT makes systemd skip every start of the unit, with no error, until unit_start or a reboot.
unit_hold() {
  local hold
  hold=$(hold_drop_in "$1")
  mkdir -p "${hold%/*}"
  printf '%s\n' '[Unit]' "ConditionPathExists=!$hold" >"$hold"
  logged systemctl daemon-reload
}
