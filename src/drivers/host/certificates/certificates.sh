# shellcheck shell=dash
# The settings that name a host's certificates, and the addresses at which it serves them.
# needs: host/etcd/access.sh host/etcd/etcd.sh host/kubelet/process.sh host/paths.sh
# needs: host/preflight/conditions.sh host/runtimes/runtime.sh host/supervisors/supervisor.sh

inspect_certificates() {
  local name layout
  cache_node
  echo "now=$(date +%s)"
  echo "supervisor=$SUPERVISOR"
  describe_settings ''
  show_kubeconfig "$KUBERNETES/super-admin.conf"
  # A kubelet whose certificate has expired does not start.
  [ -n "$(kubelet_flag kubeconfig)" ] || show_kubeconfig "$KUBERNETES/kubelet.conf"
  if has_api_server; then
    for name in bind-address secure-port tls-cert-file kubelet-certificate-authority client-ca-file; do
      echo "apiServer=$name=$(api_server_flag "$name")"
    done
  fi
  sed -n "s/^ *- [\"']\{0,1\}--\(cluster-signing-[a-z-]*-file=[^\"']*\).*/signing=\1/p" "$MANIFESTS/kube-controller-manager.yaml" 2>/dev/null || true
  layout=$(etcd_kind)
  case $layout in none | external) return 0 ;; esac
  for name in advertise-client-urls initial-advertise-peer-urls cert-file peer-cert-file trusted-ca-file peer-trusted-ca-file; do
    echo "etcd=$name=$(etcd_setting "$name")"
  done
  echo "etcdLayout=$layout"
  find_etcd_client
  echo "etcdClient=$CLIENT_CERT"
}
