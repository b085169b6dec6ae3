# shellcheck shell=dash
# Sends CRI requests from the node itself.
# needs: host/cri/socket.sh host/shell/curl.sh host/shell/look.sh

# cri_request METHOD BASE64 SECONDS [CURL_OPTION...]
cri_request() {
  local url
  url=http://localhost/runtime.v1.$1
  shift
  grpc_request "$url" "$@" --unix-socket "$(cri_socket)"
}

# send_requests [REQUEST...]. Each is `METHOD BASE64 SECONDS`; those between two `wait`s are sent together.
send_requests() {
  local request
  for request; do
    # shellcheck disable=SC2086 # three words
    if [ "$request" = wait ]; then wait; else cri_request $request >/dev/null & fi
  done
  wait
}

cri_answers_here() {
  print_cri_socket
  yes_if answers cri_answers
}

cri_answers() {
  with_longer_retry cri_answers_in_time 2>/dev/null
}

# Some curl versions lose gRPC's status, so an empty body also counts as an error: a gRPC error has no body.
cri_answers_in_time() {
  local reply
  if ! have curl; then
    # ctr would wait for a socket that is not there.
    [ -S "$(cri_socket)" ] && within_wait ctr --address "$(cri_socket)" --connect-timeout "$((WAIT + 5))s" version >/dev/null
    return
  fi
  reply=$(cri_request RuntimeService/Version AAAAAAA= "$WAIT" --output /dev/null --write-out 'ended=%{http_code}:%{size_download}') || return
  case $reply in *'grpc-status: '[1-9]* | *ended=200:0) return 1 ;; *ended=200:*) ;; *) return 1 ;; esac
}
