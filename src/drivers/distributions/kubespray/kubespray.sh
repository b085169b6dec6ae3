# shellcheck shell=sh
# kubeadm as Kubespray lays it out. Its kubelet reads files of its own, and its addons are not kubeadm's.

KUBESPRAY_KUBELET_CONFIG=/etc/kubernetes/kubelet-config.yaml
KUBESPRAY_KUBELET_FLAGS=/etc/kubernetes/kubelet.env
KUBESPRAY_KUBEADM_CONFIG=/etc/kubernetes/kubeadm-config.yaml
KUBESPRAY_PATCHES=/etc/kubernetes/patches

# Until they are back, which an abort must not forget: the next run of kubeadm here puts them back.
SAVED_ADDONS=$STATE/addons
# All that kubeadm's addons write over.
ADDON_OBJECTS='configmap/kube-proxy daemonset/kube-proxy configmap/coredns deployment/coredns service/kube-dns
  serviceaccount/coredns clusterrole/system:coredns clusterrolebinding/system:coredns'

# It also tells while the kubelet is stopped.
is_kubespray() {
  [ -f $KUBESPRAY_KUBELET_CONFIG ] && unit_files kubelet | grep -qxF $KUBESPRAY_KUBELET_FLAGS
}

kubespray_facts() {
  [ ! -d $KUBESPRAY_PATCHES ] || [ -z "$(sure ls $KUBESPRAY_PATCHES)" ] || echo "patches=$KUBESPRAY_PATCHES"
  [ ! -f "$MANIFESTS/kube-apiserver.yaml" ] || have kubectl || echo missing=kubectl
}

# read_declared FILE...
read_declared() {
  [ ! -f $KUBESPRAY_KUBEADM_CONFIG ] || encoded file <$KUBESPRAY_KUBEADM_CONFIG
  for file; do [ -f "$file" ] || echo "missing=$file"; done
}

# run_kubespray_kubeadm VERSION skips|overwrites moves|stays UPGRADE DROPPED_FLAGS ARGUMENT...
# The second says what this kubeadm does to the addons, and the third what becomes of kube-proxy's image.
run_kubespray_kubeadm() {
  version=$1 addons=$2 proxy=$3
  shift 3
  [ "$addons" = skips ] || build_once "$SAVED_ADDONS" save_addons
  if cmp -s "$ADMIN_CONF" "$ROOT_KUBECONFIG"; then touch "$RUN/root-has-admin-conf"; fi

  # In a shell of its own, which stops at its first error.
  outcome=0
  sh "$0" run_kubeadm "$@" || outcome=$?
  [ ! -d "$SAVED_ADDONS" ] || restore_addons
  [ ! -f "$RUN/root-has-admin-conf" ] || cat "$ADMIN_CONF" >"$ROOT_KUBECONFIG"
  [ $outcome = 0 ] || return $outcome

  [ ! -f $KUBESPRAY_KUBEADM_CONFIG ] || sed -i "s/^kubernetesVersion:.*/kubernetesVersion: v$version/" $KUBESPRAY_KUBEADM_CONFIG
  [ "$proxy" = stays ] || move_kube_proxy "$version"
}

# Its API server has just restarted, and may refuse the first requests.
as_admin() {
  for _ in $(seq 60); do
    if kubectl --kubeconfig "$ADMIN_CONF" --cache-dir "$RUN/kubectl" --request-timeout 20s --namespace kube-system "$@"; then return; fi
    sleep 2
  done
  [ ! -d "$SAVED_ADDONS" ] || echo "error: Kubespray's addons may be overwritten; their copies are in $SAVED_ADDONS" >&2
  die "error: kubectl $1 keeps failing"
}

# An empty file stands for an object that is not there.
save_addons() {
  for object in $ADDON_OBJECTS; do
    as_admin get "$object" --ignore-not-found --output yaml >"$1/whole"
    sed '/^  resourceVersion:/d; /^  uid:/d' "$1/whole" >"$1/$(echo "$object" | tr / _)"
  done
}

restore_addons() {
  proxy_settings() { as_admin get configmap/kube-proxy --ignore-not-found --output 'jsonpath={.data}'; }
  kubeadms=$(proxy_settings)
  for object in $ADDON_OBJECTS; do
    saved=$SAVED_ADDONS/$(echo "$object" | tr / _)
    if [ -s "$saved" ]; then as_admin replace --filename "$saved"; else as_admin delete "$object" --ignore-not-found --wait=false; fi
  done
  # A pod that started meanwhile has read kubeadm's address of the API.
  if [ -s "$SAVED_ADDONS/daemonset_kube-proxy" ] && [ "$(proxy_settings)" != "$kubeadms" ]; then
    as_admin rollout restart daemonset/kube-proxy
  fi
  rm -rf "$SAVED_ADDONS"
}

move_kube_proxy() {
  image=$(as_admin get daemonset/kube-proxy --ignore-not-found --output 'jsonpath={..containers[?(@.name=="kube-proxy")].image}')
  [ -z "$image" ] || as_admin set image daemonset/kube-proxy "kube-proxy=$(echo "$image" | sed 's/@.*//; s/:[^/]*$//'):v$1"
}
