# shellcheck shell=sh disable=SC2034
# A control plane of static pods, and kubelet files, as kubeadm lays them out.

# LinuxKit shows its containers /var/lib/kubeadm under the usual name.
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
  sure sed -n "/^ *- [\"']\{0,1\}--$2=/h; \${x; s/^[^=]*=\([^\"']*\).*/\1/p;}" "$MANIFESTS/$1.yaml"
}

kubelet_config_files() {
  printf '%s\n' "$KUBELET_CONFIG" "$KUBELET_FLAGS"
}

install_kubelet_config() {
  [ -d "$1" ] || die "there is no kubelet configuration in $1"
  for file in $(kubelet_config_files); do
    [ ! -f "$1$file" ] || replace_file "$1$file" "$file"
  done
}

# kubeadm_images CONFIG
kubeadm_images() {
  images=$(printf '%s\n' "$1" | bounded "$(staged_path kubeadm)" config images list --config /proc/self/fd/0)
  echo "$images" | sed 's/^/image=/'
}

# run_kubeadm UPGRADE DROPPED_FLAGS ARGUMENT... The kubelet configuration that kubeadm writes is set aside for the
# new kubelet, and the running kubelet gets its own back: it could restart long before it is replaced.
run_kubeadm() {
  target=$RUN/jobs/$1/target before=$RUN/before-kubeadm dropped=$2
  shift 2
  if [ -d "$before" ]; then
    install_kubelet_config "$before"
  else
    private_folder "$before.new"
    kubelet_config_files | keep_files "$before.new"
    mv "$before.new" "$before"
  fi

  # kubeadm would copy these into every manifest.
  unset http_proxy https_proxy no_proxy HTTP_PROXY HTTPS_PROXY NO_PROXY
  status=0
  beside "$(kubelet_pid)" "$(staged_path kubeadm)" "$@" || status=$?
  [ $status != 0 ] || kubelet_config_files | keep_files "$target"
  install_kubelet_config "$before"
  rm -rf "$before"
  [ $status = 0 ] || return $status
  [ ! -f "$target$KUBELET_FLAGS" ] || drop_flags "$target" "$dropped"
}

# drop_flags FOLDER NAMES, from the file of flags that was set aside there.
drop_flags() {
  flags=$1$KUBELET_FLAGS names=$2
  # kubeadm moves the endpoint to the configuration only while there is no instance file, so not on a second try.
  # That file stays through a rollback, as it has taken the place of an annotation of the Node.
  if [ -f "$KUBELET_INSTANCE" ]; then
    endpoint=$(sed -n 's/.*--container-runtime-endpoint=\([^ "]*\).*/\1/p' "$flags")
    moved=$(yaml_value "$1$KUBELET_CONFIG" containerRuntimeEndpoint)
    [ -z "$endpoint" ] || [ "$endpoint" != "$moved" ] || names="$names container-runtime-endpoint"
  fi
  for name in $names; do
    sed -i -E -e :again -e "s/([ \"'=])--$name(=| +)[^ \"']* */\1/" -e 't again' -e 's/ +"$/"/' "$flags"
  done
  flush "$flags"
}

# etcd reads its certificates anew for each connection, so it takes these up with no restart.
run_kubeadm_beside_etcd() {
  for certificate in etcd-server etcd-peer etcd-healthcheck-client; do
    (unset http_proxy https_proxy HTTP_PROXY HTTPS_PROXY && beside "$(kubelet_pid)" "$(staged_path kubeadm)" certs renew $certificate)
  done
  run_kubeadm "$@"
}

read_manifests() {
  for component in $COMPONENTS; do
    [ ! -f "$MANIFESTS/$component.yaml" ] || encoded "$component" <"$MANIFESTS/$component.yaml"
  done
}

kubelet_server() {
  [ ! -f "$KUBERNETES/kubelet.conf" ] || sed -n "s/^[ -]*server: *[\"']\{0,1\}\([^\"' ]*\).*/server=\1/p" "$KUBERNETES/kubelet.conf"
}

read_api_access() {
  for file in "$ADMIN_CONF" "$MANIFESTS/kube-apiserver.yaml"; do
    [ -f "$file" ] || die "cannot find $file"
  done
  encoded kubeconfig <"$ADMIN_CONF"
  encoded manifest <"$MANIFESTS/kube-apiserver.yaml"
}

version_of_process() {
  echo "version=$(running_version "$1")"
}
