# shellcheck shell=dash
# Prints the files that kubeadm writes.
# needs: host/paths.sh host/shell/output.sh

read_manifests() {
  local component
  for component in $COMPONENTS; do
    [ ! -f "$MANIFESTS/$component.yaml" ] || encoded "$component" <"$MANIFESTS/$component.yaml"
  done
}

read_edited_files() {
  local component
  for component in $COMPONENTS; do show_file manifest "$MANIFESTS/$component.yaml"; done
  show_file config "$KUBELET_CONFIG"
}

kubelet_server() {
  [ ! -f "$KUBERNETES/kubelet.conf" ] || sed -n "s/^[ -]*server: *[\"']\{0,1\}\([^\"' ]*\).*/server=\1/p" "$KUBERNETES/kubelet.conf"
}
