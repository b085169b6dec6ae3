# shellcheck shell=dash
# Finds the socket at which the kubelet reaches its runtime.
# needs: host/kubelet/process.sh host/shell/look.sh host/shell/text.sh host/supervisors/supervisor.sh

CRI_SOCKET=

cri_socket() {
  local socket usual
  if [ -n "$CRI_SOCKET" ]; then
    echo "$CRI_SOCKET"
    return
  fi
  if [ "$SUPERVISOR" = container ]; then
    echo /var/run/cri-dockerd.sock
    return
  fi
  socket=$(kubelet_flag container-runtime-endpoint)
  # Only the running kubelet shows all its flags, so claim_node saves the socket for when the kubelet is stopped.
  [ -n "$socket" ] || [ ! -s "$RUN/socket" ] || read -r socket <"$RUN/socket"
  [ -n "$socket" ] || socket=$(declared_cri_socket)
  [ -n "$socket" ] || socket=$(kubelet_setting containerRuntimeEndpoint)
  for usual in /run/cri-containerd.sock /run/dockershim.sock; do
    if [ -z "$socket" ] && [ -S $usual ]; then socket=$usual; fi
  done
  socket=${socket:-/run/containerd/containerd.sock}
  echo "${socket#unix://}"
}

declared_cri_socket() {
  local declared
  declared=$(declared_kubelet_flags)
  case $declared in *--container-runtime-endpoint=*) ;; *) return 0 ;; esac
  first_line "$(echo "$declared" | or_unknown sed -n 's/.*--container-runtime-endpoint=\([^ "]*\).*/\1/p')"
}

cache_cri_socket() {
  if [ "$SUPERVISOR" = systemd ]; then
    cache_kubelet
    find_flag "$KUBELET_WORDS" container-runtime-endpoint
    CRI_SOCKET=${CRI_SOCKET:-${FLAG#unix://}}
  fi
  CRI_SOCKET=${CRI_SOCKET:-$(cri_socket)}
}

# It resolves links, since sshd may run in a container that has the socket but not the links to it.
print_cri_socket() {
  local socket
  socket=${CRI_SOCKET:-$(cri_socket)}
  printf socket=
  readlink -f "$socket" || echo "$socket"
}
