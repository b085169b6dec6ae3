# shellcheck shell=sh
# Speaks CRI with curl, as nodes often lack crictl. gRPC is HTTP/2 with a length before each message.

cri_socket() {
  if [ -n "${CRI_SOCKET:-}" ]; then
    echo "$CRI_SOCKET"
    return
  fi
  socket=$(kubelet_flag container-runtime-endpoint)
  # Only the running kubelet shows a flag wherever it is set, so an upgrade notes it for when that is stopped.
  [ -n "$socket" ] || socket=$(cat "$RUN/socket" 2>/dev/null) || true
  [ -n "$socket" ] || socket=$(sed -n 's/.*--container-runtime-endpoint=\([^ "]*\).*/\1/p' "$KUBELET_FLAGS" 2>/dev/null) || true
  [ -n "$socket" ] || socket=$(yaml_value "$KUBELET_CONFIG" containerRuntimeEndpoint)
  socket=${socket:-/run/containerd/containerd.sock}
  echo "${socket#unix://}"
}

# cri_request METHOD BASE64 SECONDS prints the headers, the message and the trailers.
cri_request() {
  echo "$2" | base64 -d | local_curl --http2-prior-knowledge --unix-socket "$(cri_socket)" --max-time "$3" \
    --header 'content-type: application/grpc' --header 'te: trailers' --data-binary @- --dump-header - \
    "http://localhost/runtime.v1.$1"
}

cri_call() {
  cri_request "$@" | base64
}

cri_answers() {
  cri_request RuntimeService/Version AAAAAAA= 3 2>/dev/null | grep -aq 'grpc-status: 0'
}
