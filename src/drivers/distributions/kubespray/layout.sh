# shellcheck shell=dash
# Where Kubespray differs from host/paths.sh. Its kubelet reads files of its own.
# needs: host/paths.sh host/shell/look.sh host/shell/output.sh host/systemd/query.sh

KUBESPRAY_KUBELET_CONFIG=/etc/kubernetes/kubelet-config.yaml
KUBESPRAY_KUBELET_FLAGS=/etc/kubernetes/kubelet.env
KUBESPRAY_KUBEADM_CONFIG=/etc/kubernetes/kubeadm-config.yaml
KUBESPRAY_PATCHES=/etc/kubernetes/patches

# It reads the unit, so it also works while the kubelet is stopped.
is_kubespray() {
  [ -f $KUBESPRAY_KUBELET_CONFIG ] && unit_files kubelet | grep -qxF $KUBESPRAY_KUBELET_FLAGS
}

kubespray_facts() {
  [ ! -d $KUBESPRAY_PATCHES ] || [ -z "$(or_unknown ls $KUBESPRAY_PATCHES)" ] || echo "patches=$KUBESPRAY_PATCHES"
  [ ! -f "$MANIFESTS/kube-apiserver.yaml" ] || have kubectl || echo missing=kubectl
}

# read_declared FILE...
read_declared() {
  local file
  [ ! -f $KUBESPRAY_KUBEADM_CONFIG ] || encoded file <$KUBESPRAY_KUBEADM_CONFIG
  for file; do [ -f "$file" ] || echo "missing=$file"; done
}
