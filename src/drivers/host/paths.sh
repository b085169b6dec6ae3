# shellcheck shell=dash disable=SC2034
# The usual places of the control plane's static pods and the kubelet's files. distributions/files.sh has the others.
# needs: host/shell/look.sh

# LinuxKit mounts /var/lib/kubeadm at /etc/kubernetes inside its containers.
if [ ! -f /etc/kubernetes/kubelet.conf ] && [ -f /var/lib/kubeadm/kubelet.conf ]; then KUBERNETES=/var/lib/kubeadm; else KUBERNETES=/etc/kubernetes; fi
MANIFESTS=$KUBERNETES/manifests
COMPONENTS='etcd kube-apiserver kube-controller-manager kube-scheduler'
ADMIN_CONF=$KUBERNETES/admin.conf
ROOT_KUBECONFIG=/root/.kube/config
KUBELET_CONFIG=/var/lib/kubelet/config.yaml
KUBELET_FLAGS=/var/lib/kubelet/kubeadm-flags.env
KUBELET_INSTANCE=/var/lib/kubelet/instance-config.yaml

# manifest_flag COMPONENT NAME
manifest_flag() {
  [ -f "$MANIFESTS/$1.yaml" ] || return 0
  or_unknown sed -n "/^ *- [\"']\{0,1\}--$2=/h; \${x; s/^[^=]*=\([^\"']*\).*/\1/p;}" "$MANIFESTS/$1.yaml"
}
