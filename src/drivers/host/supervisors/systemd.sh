# shellcheck shell=sh
# systemd runs the kubelet and the runtime.

unit_property() {
  TZ=UTC systemctl show --value --property "$2" "$1" 2>/dev/null || true
}

unit_program() {
  unit_property "$1" ExecStart | sed -n 's/^{ path=\([^;]*\) ; .*/\1/p' | head -n 1
}

# unit_pid UNIT prints its main process, once that runs the unit's own program rather than systemd's launcher.
unit_pid() {
  main=$(unit_property "$1" MainPID)
  case $(readlink "/proc/${main:-0}/exe" 2>/dev/null) in '' | */systemd*) ;; *) echo "$main" ;; esac
}

unit_files() {
  unit_property "$1" FragmentPath
  unit_property "$1" DropInPaths | tr ' ' '\n'
  unit_property "$1" EnvironmentFiles | sed 's/ (ignore_errors=.*//'
}

unit_log() {
  journalctl --quiet --no-pager --output cat --lines 200 --since -15min --unit "$1" | cut -c 1-1000 | sed 's/^/line=/'
}

# Never blocks: a Type=notify unit with no start timeout would keep systemctl waiting forever.
unit_start() {
  systemctl reset-failed "$1" 2>/dev/null || true
  systemctl start --no-block "$1"
}

# Returns once the old process has gone, so that no answer can come from that one.
unit_restart() {
  before=$(unit_property "$1" InvocationID)
  systemctl daemon-reload
  systemctl reset-failed "$1" 2>/dev/null || true
  systemctl restart --no-block "$1"
  waited=0
  while [ "$(unit_property "$1" InvocationID)" = "$before" ]; do
    waited=$((waited + 1))
    # A hung process may ignore SIGTERM. Only the main one is killed: the rest of the unit may be containers.
    if [ $waited = 50 ]; then systemctl kill --kill-who main --signal KILL "$1" || true; fi
    sleep 0.2
  done
}

kubelet_pid() {
  unit_pid kubelet
}

kubelet_start_facts() {
  echo "instance=$(unit_property kubelet InvocationID)"
  echo "startedAt=$(date -u -d "$(unit_property kubelet ExecMainStartTimestamp)" +%s)"
}

kubelet_stop() {
  systemctl stop kubelet
}

kubelet_start() {
  systemctl daemon-reload
  unit_start kubelet
}

kubelet_log() {
  unit_log kubelet
}
