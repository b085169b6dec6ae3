# shellcheck shell=dash
# Stops and starts the kubelet, and leaves the guard and the kubelet's files alone.
# needs: host/runtimes/docker-client.sh host/supervisors/container-control.sh host/supervisors/supervisor.sh
# needs: host/supervisors/task-control.sh host/systemd/control.sh

kubelet_stop() {
  case $SUPERVISOR in
  systemd) logged systemctl stop kubelet ;;
  # Skip this if Docker does not answer: a request would start a stopped Docker, and a hung one needs a restart first.
  container) if docker_answers; then stop_container kubelet; fi ;;
  task) task_stop kubelet 30 ;;
  esac
}

kubelet_start() {
  case $SUPERVISOR in
  systemd) unit_start kubelet ;;
  container) container_kubelet_start ;;
  task) task_start kubelet ;;
  esac
}

# After an interrupted job there may be only the old container.
container_kubelet_start() {
  local present
  present=$(container_id kubelet)
  [ -n "$present" ] || restore_container kubelet
  logged docker start kubelet
}
