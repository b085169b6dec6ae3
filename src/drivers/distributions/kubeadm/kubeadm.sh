# shellcheck shell=dash
# Runs the staged kubeadm.
# needs: host/installers/staged-path.sh host/kubelet/config-files.sh host/kubelet/process.sh host/paths.sh
# needs: host/shell/files.sh host/shell/look.sh host/shell/text.sh host/supervisors/task.sh

# kubeadm_images CONFIG
kubeadm_images() {
  local images
  images=$(printf '%s\n' "$1" | bounded "$(staged_path kubeadm)" config images list --config /proc/self/fd/0)
  echo "$images" | sed 's/^/image=/'
}

# run_kubeadm UPGRADE DROPPED_FLAGS ARGUMENT... saves the kubelet configuration that kubeadm writes for later, and
# restores the old one: the old kubelet could restart long before it is replaced.
run_kubeadm() {
  local target before dropped status
  target=$RUN/jobs/$1/target before=$RUN/before-kubeadm dropped=$2
  shift 2
  if [ -d "$before" ]; then
    install_kubelet_config "$before"
  else
    private_folder "$before.new"
    kubelet_config_files | keep_files "$before.new"
    mv "$before.new" "$before"
  fi

  # kubeadm would copy these variables into every manifest.
  unset http_proxy https_proxy no_proxy HTTP_PROXY HTTPS_PROXY NO_PROXY
  status=0
  in_service_mounts "$(kubelet_pid)" "$(staged_path kubeadm)" "$@" || status=$?
  [ $status != 0 ] || kubelet_config_files | keep_files "$target"
  install_kubelet_config "$before"
  rm -rf "$before"
  [ $status = 0 ] || return $status
  [ ! -f "$target$KUBELET_FLAGS" ] || drop_flags "$target" "$dropped"
}

# drop_flags FOLDER NAMES removes these flags from the kubeadm-flags.env that was set aside in the folder.
drop_flags() {
  local flags names endpoint moved name
  flags=$1$KUBELET_FLAGS names=$2
  # kubeadm moves the CRI endpoint flag into the configuration only if instance-config.yaml is missing, so a retry must
  # drop the flag here. A rollback keeps that file, since it replaces an annotation on the Node.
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

# Renews etcd's certificates, for a kubeadm run that skips etcd. etcd rereads them per connection, without a restart.
run_kubeadm_beside_etcd() {
  local certificate
  for certificate in etcd-server etcd-peer etcd-healthcheck-client; do
    (unset http_proxy https_proxy HTTP_PROXY HTTPS_PROXY && in_service_mounts "$(kubelet_pid)" "$(staged_path kubeadm)" certs renew $certificate)
  done
  run_kubeadm "$@"
}
