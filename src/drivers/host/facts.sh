# shellcheck shell=sh

facts() {
  echo "machineId=$(cat /etc/machine-id 2>/dev/null)"
  echo "bootId=$(cat "$BOOT_ID")"
  echo "machine=$(uname -m)"
  echo "runtime=$(runtime_kind)"
  echo "installer=$(installer_kind)"
  echo "supervisor=$(supervisor_kind)"
  echo "controlPlane=$(control_plane_kind)"
  echo "etcd=$(etcd_kind)"
  for name in kubeadm kubelet kubectl; do
    if [ -n "$(program_path $name)" ]; then echo "program=$name"; fi
  done
  for tool in base64 cmp curl flock gzip nsenter sha256sum systemd-run tar timeout unshare; do
    have $tool || echo "missing=$tool"
  done
  if have curl && ! curl -q --version | grep -q HTTP2; then echo 'missing=a curl that speaks HTTP/2'; fi
}

runtime_kind() {
  case $(cri_socket) in
  */k3s/*) echo unknown ;;
  *containerd*) echo containerd ;;
  *crio*) echo cri-o ;;
  *docker*) echo docker ;;
  *) echo unknown ;;
  esac
}

installer_kind() {
  kubelet=$(program_path kubelet)
  if [ -z "$kubelet" ]; then
    echo binaries
  elif dpkg-query --search "$kubelet" >/dev/null 2>&1; then
    echo apt
  elif rpm --query --file "$kubelet" >/dev/null 2>&1; then
    echo dnf
  else
    echo binaries
  fi
}

supervisor_kind() {
  case $(unit_program kubelet) in */kubelet) echo systemd ;; *) echo unknown ;; esac
}

control_plane_kind() {
  case $(kubelet_flag config) in
  "$KUBELET_CONFIG") echo kubeadm ;;
  /etc/kubernetes/kubelet-config.yaml) echo kubespray ;;
  '') if [ -z "$(kubelet_pid)" ] && [ -f "$KUBELET_CONFIG" ]; then echo kubeadm; else echo unknown; fi ;;
  *) echo unknown ;;
  esac
}

etcd_kind() {
  if [ -f "$MANIFESTS/etcd.yaml" ]; then
    echo static-pod
  elif [ -f "$MANIFESTS/kube-apiserver.yaml" ]; then
    echo external
  else
    echo none
  fi
}
