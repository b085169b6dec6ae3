# shellcheck shell=dash
# The manifests of all static pods, the site's own included.
# needs: host/kubelet/process.sh host/paths.sh host/shell/output.sh

# It also reads the usual folder, in case the kubelet has lost its setting.
read_static_pods() {
  local folder file
  folder=$(kubelet_flag pod-manifest-path)
  [ -n "$folder" ] || folder=$(kubelet_setting staticPodPath)
  [ "${folder:-$MANIFESTS}" != "$MANIFESTS" ] || folder=/nonexistent
  for file in "$MANIFESTS"/* "$folder" "$folder"/*; do show_file manifest "$file"; done
}
