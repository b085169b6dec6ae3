# shellcheck shell=dash
# The kubelet's latest log lines.
# needs: host/supervisors/container.sh host/supervisors/supervisor.sh host/supervisors/task-control.sh
# needs: host/systemd/query.sh

kubelet_log() {
  case $SUPERVISOR in
  systemd) unit_log kubelet ;;
  container) container_log kubelet ;;
  task) task_log kubelet ;;
  esac
}
