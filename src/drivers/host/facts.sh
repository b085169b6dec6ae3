# shellcheck shell=sh

RUNTIME_KIND=
RUNTIME_UNIT=

# For a look: from here on, the kubelet and the runtime are as they are now.
note_node() {
  [ -z "$RUNTIME_UNIT" ] || return 0
  note_kubelet
  note_cri_socket
  RUNTIME_KIND=$(runtime_kind)
  RUNTIME_UNIT=$(runtime_unit)
  [ "$SUPERVISOR $RUNTIME_KIND" != 'systemd docker' ] || note_docker
  if has_systemd; then note_unit "$RUNTIME_UNIT"; fi
}

note_cri_socket() {
  if [ "$SUPERVISOR" = systemd ]; then
    note_kubelet
    find_flag "$KUBELET_WORDS" container-runtime-endpoint
    CRI_SOCKET=${CRI_SOCKET:-${FLAG#unix://}}
  fi
  CRI_SOCKET=${CRI_SOCKET:-$(cri_socket)}
}

facts() {
  note_node
  # shellcheck disable=SC2034 # for program_owners
  OWNERS=$(program_owners)
  machine_id=
  [ ! -s /etc/machine-id ] || read -r machine_id </etc/machine-id || [ -n "$machine_id" ]
  echo "machineId=$machine_id"
  read -r boot <"$BOOT_ID"
  echo "bootId=$boot"
  printf machine= && sure uname -m
  echo "runtime=$RUNTIME_KIND"
  printf installer= && installer_kind
  printf supervisor= && supervisor_kind
  printf controlPlane= && control_plane_kind
  printf etcd= && etcd_kind
  yes_if hasControlPlane has_api_server
  yes_if isImmutable is_immutable
  yes_if hasCgroupV2 test -f /sys/fs/cgroup/cgroup.controllers
  for name in $(plain_programs); do echo "program=$name"; done
  for name in $(packaged_programs); do printf '%s\n' "program=$name" "packaged=$name"; done
  if is_kubespray; then kubespray_facts; fi
  missing_tools
}

missing_tools() {
  if has_systemd; then set -- curl flock gzip systemd-run tar unshare; else set -- awk setsid wget; fi
  for tool in base64 cmp nsenter sha256sum timeout "$@"; do have "$tool" || echo "missing=$tool"; done
  if have curl && ! curl_speaks_http2; then
    # RKE1's Docker is not asked over gRPC, but its etcd is.
    [ "$SUPERVISOR $(etcd_kind)" = 'container none' ] || echo 'missing=a curl that speaks HTTP/2'
  fi
  if [ "$SUPERVISOR $RUNTIME_KIND" = 'systemd docker' ] && [ "$(cri_unit)" = docker ]; then echo missing=cri-dockerd; fi
  if [ "$(sure stat -f -c %T "${STATE%/*}")" = tmpfs ]; then echo "missing=a ${STATE%/*} that outlasts a reboot"; fi
}

curl_speaks_http2() {
  case $(sure curl -q --version) in *HTTP2*) ;; *) return 1 ;; esac
}

has_api_server() {
  [ -f "$MANIFESTS/kube-apiserver.yaml" ] || is_rkes kube-apiserver
}

is_immutable() {
  ! has_systemd || [ ! -w /usr ]
}

# What decides how the rest of the driver asks.
traits() {
  note_cri_socket
  printf runtime= && runtime_kind
  echo "supervisor=$SUPERVISOR"
  print_cri_socket
  yes_if hasCurl have curl
}

runtime_kind() {
  case ${CRI_SOCKET:-$(cri_socket)} in
  */k3s/*) echo unknown ;;
  *containerd*) echo containerd ;;
  *crio*) echo cri-o ;;
  *docker*) echo docker ;;
  *) echo unknown ;;
  esac
}

installer_kind() {
  case $SUPERVISOR in container) echo container && return ;; task) echo image && return ;; esac
  if is_in_image kubelet; then echo image && return; fi
  program_owners | {
    kind=binaries
    while read -r name manager package; do
      if [ "$package" = "$name" ]; then
        kind=$manager
      elif [ -n "$package" ] && [ "$name" != kubectl ]; then
        kind='another package'
        break
      fi
    done
    echo "$kind"
  }
}

control_plane_kind() {
  if [ "$SUPERVISOR" = container ]; then
    if container_has_kubelet; then echo rke; else echo unknown; fi
    return
  fi
  kind=$(kubelet_config_kind)
  if [ "$kind" != unknown ] || [ "$(installer_kind)" != image ]; then
    echo "$kind"
  elif [ -f "$MANIFESTS/kube-apiserver.yaml" ]; then
    echo kubeadm
  else
    echo image
  fi
}

kubelet_config_kind() {
  case $(kubelet_flag config) in
  "$KUBELET_CONFIG") echo kubeadm ;;
  "$KUBESPRAY_KUBELET_CONFIG") echo kubespray ;;
  '')
    if [ -n "$(kubelet_pid)" ] || [ ! -f "$KUBELET_CONFIG" ]; then
      echo unknown
    elif is_kubespray; then
      echo kubespray
    else
      echo kubeadm
    fi
    ;;
  *) echo unknown ;;
  esac
}

etcd_kind() {
  if [ -f "$MANIFESTS/etcd.yaml" ]; then
    echo static-pod
  elif has_etcd_unit; then
    echo host-service
  elif has_etcd_container; then
    echo container
  elif has_api_server; then
    echo external
  else
    echo none
  fi
}
