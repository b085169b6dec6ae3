# shellcheck shell=sh

CRI_SOCKET=

cri_socket() {
  if [ -n "$CRI_SOCKET" ]; then
    echo "$CRI_SOCKET"
    return
  fi
  if [ "$SUPERVISOR" = container ]; then
    echo /var/run/cri-dockerd.sock
    return
  fi
  socket=$(kubelet_flag container-runtime-endpoint)
  # Only the running kubelet shows a flag wherever it is set, so an upgrade notes it for when that is stopped.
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
  declared=$(declared_kubelet_flags)
  case $declared in *--container-runtime-endpoint=*) ;; *) return 0 ;; esac
  first_line "$(echo "$declared" | sure sed -n 's/.*--container-runtime-endpoint=\([^ "]*\).*/\1/p')"
}

# sshd may run in a container, which has the socket but not the links that lead to it.
print_cri_socket() {
  socket=${CRI_SOCKET:-$(cri_socket)}
  printf socket=
  readlink -f "$socket" || echo "$socket"
}

# cri_request METHOD BASE64 SECONDS [CURL_OPTION...]
cri_request() {
  cri_url=http://localhost/runtime.v1.$1
  shift
  grpc_request "$cri_url" "$@" --unix-socket "$(cri_socket)"
}

cri_answers_here() {
  print_cri_socket
  yes_if answers cri_answers
}

cri_answers() {
  patiently cri_answers_in_time 2>/dev/null
}

# An error comes with no message, which tells it from an answer also where curl loses the status.
cri_answers_in_time() {
  if ! have curl; then
    # ctr would wait for a socket that is not there.
    [ -S "$(cri_socket)" ] && within_wait ctr --address "$(cri_socket)" --connect-timeout "$((WAIT + 5))s" version >/dev/null
    return
  fi
  reply=$(cri_request RuntimeService/Version AAAAAAA= "$WAIT" --output /dev/null --write-out 'ended=%{http_code}:%{size_download}') || return
  case $reply in *'grpc-status: '[1-9]* | *ended=200:0) return 1 ;; *ended=200:*) ;; *) return 1 ;; esac
}
