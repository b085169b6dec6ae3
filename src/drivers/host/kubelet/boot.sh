# shellcheck shell=dash
# Whether the kubelet comes up after its runtime when the node boots.
# needs: host/kubelet/inspect.sh host/kubelet/process.sh host/runtimes/runtime.sh host/supervisors/supervisor.sh
# needs: host/supervisors/task.sh host/systemd/query.sh

# Prints yes or no, or nothing for a LinuxKit task, whose start order is fixed in the machine image.
kubelet_outlasts_runtime() {
  case $SUPERVISOR in
  systemd) systemd_kubelet_outlasts_runtime ;;
  # Docker starts the container when Docker starts, and again whenever it exits.
  container) echo yes ;;
  esac
}

systemd_kubelet_outlasts_runtime() {
  case $(unit_property kubelet Restart) in always | on-failure) echo yes && return ;; esac
  if starts_after_runtime; then echo yes; else echo no; fi
}

starts_after_runtime() {
  case " $(unit_property kubelet After) " in *" $(cri_unit).service "*) ;; *) return 1 ;; esac
}

kubelet_at_boot() {
  case $SUPERVISOR in
  systemd) systemd_kubelet_at_boot ;;
  container) if [ -n "$(kubelet_pid)" ]; then echo after-runtime; else echo not-started; fi ;;
  task) task_kubelet_at_boot ;;
  esac
}

systemd_kubelet_at_boot() {
  local ready started
  ready=$(unit_property "$(cri_unit)" ActiveEnterTimestampMonotonic)
  started=$(unit_property kubelet ExecMainStartTimestampMonotonic)
  if [ "${ready:-0}" = 0 ] || [ "${started:-0}" = 0 ]; then
    echo not-started
  elif [ "$started" -ge "$ready" ]; then
    echo after-runtime
  else
    echo before-runtime
  fi
}

task_kubelet_at_boot() {
  if [ "$(task_field kubelet 3)" = STOPPED ]; then
    echo ended
  elif inspect_kubelet | grep -qx healthy=yes; then
    echo after-runtime
  else
    echo not-started
  fi
}
