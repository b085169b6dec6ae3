# shellcheck shell=dash
# Installs the kubelet's files and starts it.
# needs: distributions/containers.sh host/backups/folders.sh host/guard/state.sh host/installers/kubernetes-packages.sh
# needs: host/installers/owners.sh host/installers/staged-path.sh host/kubelet/config-files.sh host/kubelet/control.sh
# needs: host/shell/files.sh host/shell/replace.sh host/supervisors/container-control.sh host/supervisors/supervisor.sh

# start_kubelet UPGRADE target|snapshot|current
start_kubelet() {
  # The guard may have started the kubelet meanwhile.
  kubelet_stop
  [ "$2" = current ] || install_files "$1" "$2"
  kubelet_start
  disarm_guard
}

# install_files UPGRADE target|snapshot. The line in $RUN/installing lets the guard finish an interrupted install.
install_files() {
  echo "install_files $1 $2" | write_file "$RUN/installing"
  if [ "$SUPERVISOR" = container ]; then
    install_containers "$1" "$2" "$NODE_CONTAINERS"
  elif [ "$2" = target ]; then
    install_staged_packages
    install_staged_programs
    install_kubelet_config "$RUN/jobs/$1/target"
  else
    install_packages_of "$(snapshot_of "$1")"
    install_programs_from "$(snapshot_of "$1")/bin"
    install_kubelet_config "$(snapshot_of "$1")/files"
  fi
  rm -rf "$RUN/installing" "$RUN/before-kubeadm"
}

install_staged_programs() {
  local name
  for name in $(plain_programs); do replace_file "$(staged_path "$name")" "$(program_path "$name")"; done
}

install_programs_from() {
  local name destination
  for name in kubeadm kubectl kubelet; do
    destination=$(program_path $name)
    if [ -n "$destination" ] && [ -f "$1/$name" ]; then replace_file "$1/$name" "$destination"; fi
  done
}
