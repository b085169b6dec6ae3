# shellcheck shell=dash disable=SC2034
# The guard runs on a node whose kubelet is stopped. If the Temporal worker falls silent, it starts the node's services.
# needs: host/guard/state.sh host/jobs/launcher.sh host/kubelet/control.sh host/kubelet/install.sh
# needs: host/runtimes/control.sh host/runtimes/install.sh host/shell/look.sh

# stop_kubelet GUARD_SECONDS
stop_kubelet() {
  arm_guard "$1"
  kubelet_stop
}

arm_guard() {
  disarm_guard
  save_program "$RUN/guard"
  touch "$RUN/armed"
  detach "$GUARD" "$RUN/guard" run_guard "$1"
}

# run_guard SECONDS. It counts ticks instead of reading the clock, since the clock may be changed at any time.
run_guard() {
  local silence last heard
  UNATTENDED=yes silence=0 last=
  until [ $silence -ge $(($1 * 4)) ] && take_lock 9 node 0; do
    sleep 0.25
    [ -f "$RUN/armed" ] || return 0
    heard=
    [ ! -f "$RUN/heard" ] || read -r heard <"$RUN/heard" || true
    if [ "$heard" = "$last" ]; then silence=$((silence + 1)); else silence=0 last=$heard; fi
  done

  [ -f "$RUN/armed" ] || return 0
  echo "belay's worker has been silent for $1 s: starting the runtime and the kubelet"
  start_node_services
}

# For a failed visit: starts the node's services now, without waiting for the guard to do so.
revive_kubelet() {
  if [ -f "$RUN/armed" ]; then start_node_services; else kubelet_start; fi
  disarm_guard
}

start_node_services() (
  UNATTENDED=yes
  # Errors are ignored from here on, so that the kubelet is always started.
  if [ -f "$RUN/installing" ]; then
    read -r installer upgrade files <"$RUN/installing"
    retry_while_unknown finish_install "$installer" "$upgrade" "$files" ||
      retry_while_unknown finish_install "$installer" "$upgrade" snapshot || true
  fi
  start_runtime || true
  came_up=0
  runtime_comes_up || came_up=$?
  if [ $came_up = 1 ]; then
    echo 'the runtime gives no answer: going back to the one in the node backup'
    retry_while_unknown restore_runtime "$(cat "$RUN/owner")" || true
    runtime_comes_up || true
  fi
  kubelet_start
)

# finish_install INSTALLER UPGRADE target|snapshot takes the line in $RUN/installing. Do not rename the INSTALLER
# values: an older belay may have written the line, and an older belay's guard may read it.
finish_install() {
  case $1 in
  install_files) install_files "$2" "$3" ;;
  install_runtime) install_runtime "$2" "$3" ;;
  *) die "error: $RUN/installing names an unknown install: $1" ;;
  esac
}

# retry_while_unknown FUNCTION [ARGUMENT...] runs the function in its own shell, and repeats it if it calls `unknown`.
retry_while_unknown() {
  for _ in $(seq "$MAX_STARTS"); do
    sh "$0" "$@" && return
    ended_unknown $? || return 1
  done
  return 1
}
