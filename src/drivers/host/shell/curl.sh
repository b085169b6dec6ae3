# shellcheck shell=dash
# Asks the node's services with curl: in a job, in the guard, and where sshd does not forward.
# needs: host/shell/look.sh host/shell/output.sh

local_curl() {
  curl -q --silent --show-error --globoff --noproxy '*' "$@"
}

# timed_curl OPTION... returns SILENT after WAIT seconds. Any other status says what the service did.
timed_curl() {
  local_curl --max-time "$WAIT" "$@" && return
  set -- $?
  case $1 in
  28) return "$SILENT" ;;
  23 | 26 | 27 | 1[2-9]?) unknown "curl failed with status $1" ;;
  *) return "$1" ;;
  esac
}

# url_answers URL [CURL_OPTION...]. It checks no certificate, since it only asks the node's own ports for their health.
url_answers() {
  with_longer_retry url_answers_in_time "$@" 2>/dev/null
}

url_answers_in_time() {
  if have curl; then timed_curl --fail --insecure --output /dev/null --url "$@"; else within_wait wget -q -Y off -O /dev/null "$1"; fi
}

# grpc_request URL BASE64 SECONDS [CURL_OPTION...] prints the headers, the message and the trailers. curl loses the
# trailers in RHEL's 7.61 and 7.76.
grpc_request() {
  local url body
  url=$1 body=$2 WAIT=$3
  shift 3
  echo "$body" | base64 -d | timed_curl --http2-prior-knowledge --dump-header - "$@" \
    --header 'content-type: application/grpc' --header 'te: trailers' --data-binary @- --url "$url"
}

# grpc_call URL BASE64 SECONDS [CURL_OPTION...]
grpc_call() {
  { { grpc_request "$@" && echo status=0 >&5 || echo "status=$?" >&5; } | encoded reply; } 5>&1
}
