# shellcheck shell=dash
# The kubelet's process, flags and settings.
# needs: distributions/files.sh host/runtimes/docker-client.sh host/shell/processes.sh host/shell/text.sh
# needs: host/supervisors/supervisor.sh host/supervisors/task.sh host/systemd/query.sh

KUBELET_IS_CACHED=
unset KUBELET_PID KUBELET_WORDS

# Caches the kubelet's unit, process and flags for the rest of the call. Use it only in calls that change nothing.
cache_kubelet() {
  [ -z "$KUBELET_IS_CACHED" ] || return 0
  [ "$SUPERVISOR" != container ] || cache_docker
  if [ "$SUPERVISOR" = systemd ]; then
    cache_unit kubelet
    KUBELET_PID=$UNIT_PID
  else
    KUBELET_PID=$(kubelet_pid)
  fi
  find_words "$KUBELET_PID" cmdline
  KUBELET_WORDS=$WORDS KUBELET_IS_CACHED=yes
}

kubelet_pid() {
  if [ -n "$KUBELET_IS_CACHED" ]; then
    echo "$KUBELET_PID"
    return
  fi
  case $SUPERVISOR in
  systemd) unit_pid kubelet ;;
  container) process_in "$(container_field kubelet .State.Pid)" kubelet ;;
  task) process_in "$(task_field kubelet 2)" kubelet ;;
  esac
}

kubelet_flag() {
  if [ -n "$KUBELET_IS_CACHED" ]; then flag_in "$KUBELET_WORDS" "$1"; else flag_of "$(kubelet_pid)" "$1"; fi
}

kubelet_setting() {
  if [ "$SUPERVISOR" != systemd ]; then
    yaml_value "/proc/$(kubelet_pid)/root$(kubelet_flag config)" "$1"
  else
    find_kubelet_files
    yaml_value "$CONFIG_IN_USE" "$1"
  fi
}

declared_kubelet_flags() {
  local declared
  [ "$SUPERVISOR" != task ] || system_ctr containers info kubelet 2>/dev/null || true
  find_kubelet_files
  [ ! -f "$FLAGS_IN_USE" ] || while read -r declared || [ -n "$declared" ]; do printf '%s\n' "$declared"; done <"$FLAGS_IN_USE"
}
