# shellcheck shell=dash
# Takes the node backup: the programs, units and configuration that run on the node now.
# needs: distributions/containers.sh distributions/files.sh host/backups/folders.sh
# needs: host/installers/kubernetes-packages.sh host/installers/owners.sh host/kubelet/config-files.sh
# needs: host/runtimes/config.sh host/runtimes/monitors.sh host/runtimes/runtime.sh host/shell/files.sh
# needs: host/shell/processes.sh host/supervisors/container-control.sh host/supervisors/supervisor.sh
# needs: host/systemd/query.sh

SNAPSHOT_FORMAT=1

# take_snapshot UPGRADE BASELINE
take_snapshot() {
  local draft
  draft=$(begin_snapshot "$1")
  mkdir "$draft/bin" "$draft/files"
  case $SUPERVISOR in
  systemd)
    keep_runtime "$draft"
    keep_kubelet "$draft"
    ;;
  container)
    keep_runtime "$draft"
    # Remove the containers that an earlier upgrade kept, so that a rollback returns to the ones that run now.
    remove_old_containers "$CONTROL_PLANE_CONTAINERS $NODE_CONTAINERS"
    ;;
  task) kubelet_config_files | keep_files "$draft/files" ;;
  esac
  printf '%s\n' "$2" >"$draft/baseline.json"
  echo $SNAPSHOT_FORMAT >"$draft/format"
  end_snapshot "$1"
}

keep_runtime() {
  keep_program "$(runtime_unit)" "$1"
  [ "$(runtime_unit)" != containerd ] || keep_containerd_shim "$1"
  { unit_files "$(runtime_unit)" && runtime_config_files; } | keep_files "$1/files"
}

# If containerd was replaced on disk while it ran, keep its running shim too. CRI-O's helpers work with any CRI-O.
keep_containerd_shim() {
  local shim
  shim=$(containerd_monitor_pids | head -n 1)
  if [ -n "$shim" ] && is_stale "$(unit_pid containerd)" && is_stale "$shim"; then
    cp -pL "/proc/$shim/exe" "$1/bin/containerd-shim-runc-v2"
  fi
}

keep_kubelet() {
  local name path
  keep_program kubelet "$1"
  for name in kubeadm kubectl; do
    path=$(program_path $name)
    [ -z "$path" ] || cp -p "$path" "$1/bin/$name"
  done
  { kubelet_config_files && echo "$OWN_KUBELET_FILES" && unit_files kubelet; } | keep_files "$1/files"
  keep_packages "$1"
}

# keep_program UNIT BACKUP copies the running program if there is one, since the file on disk may be newer and untried.
keep_program() {
  local pid
  pid=$(unit_pid "$1")
  if [ -n "$pid" ]; then cp -pL "/proc/$pid/exe" "$2/bin/$1"; else cp -pL "$(unit_program "$1")" "$2/bin/$1"; fi
}
