# shellcheck shell=dash
# The kubelet's files that kubeadm writes.
# needs: host/paths.sh host/shell/replace.sh

kubelet_config_files() {
  printf '%s\n' "$KUBELET_CONFIG" "$KUBELET_FLAGS"
}

# install_kubelet_config FOLDER, below which each file has its own path.
install_kubelet_config() {
  local file
  [ -d "$1" ] || die "there is no kubelet configuration in $1"
  for file in $(kubelet_config_files); do
    [ ! -f "$1$file" ] || replace_file "$1$file" "$file"
  done
}
