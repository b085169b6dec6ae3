# shellcheck shell=sh disable=SC2154
# Asks the node's services with curl: for a job, for the guard, and where sshd does not forward.

local_curl() {
  curl -q --silent --show-error --globoff --noproxy '*' "$@"
}

# timed_curl OPTION... ends with SILENT after WAIT seconds. Its other statuses tell what the service did.
timed_curl() {
  local_curl --max-time "$WAIT" "$@" && return
  set -- $?
  case $1 in
  28) return "$SILENT" ;;
  23 | 26 | 27 | 1[2-9]?) unknown "curl failed with status $1" ;;
  *) return "$1" ;;
  esac
}

# answers URL [CURL_OPTION...]. Certificates are not checked: this only asks the node's own ports whether they are well.
answers() {
  patiently answers_in_time "$@" 2>/dev/null
}

answers_in_time() {
  if have curl; then timed_curl --fail --insecure --output /dev/null --url "$@"; else within_wait wget -q -Y off -O /dev/null "$1"; fi
}

# http_call URL SECONDS anonymous|admin. Keys go through pipes, so that no file or command line has them.
http_call() {
  WAIT=$2 caller=$3 status=0
  set -- --insecure --output /dev/null --write-out 'reply=%{http_code}\n' --url "$1"
  if [ "$caller" = anonymous ]; then
    timed_curl "$@"
  else
    admin_credential certificate | { admin_credential key | timed_curl "$@" --cert /proc/self/fd/4 --key /proc/self/fd/0; } 4<&0
  fi || status=$?
  echo "status=$status"
}

# admin_credential certificate|key
admin_credential() {
  value=$(first_line "$(sure sed -n "s/^ *client-$1\(-data\)\{0,1\}: *[\"']\{0,1\}\([^\"'[:cntrl:]]*\).*/\2/p" "$ADMIN_CONF")")
  case $value in /*) cat "$value" ;; *) echo "$value" | base64 -d ;; esac
}

read_admin_credentials() {
  [ -f "$ADMIN_CONF" ] || return 0
  admin_credential certificate | encoded cert
  admin_credential key | encoded key
}

# grpc_request URL BASE64 SECONDS [CURL_OPTION...] prints the headers, the message and the trailers. curl loses the
# trailers in RHEL's 7.61 and 7.76.
grpc_request() {
  grpc_url=$1 grpc_body=$2 WAIT=$3
  shift 3
  echo "$grpc_body" | base64 -d | timed_curl --http2-prior-knowledge --dump-header - "$@" \
    --header 'content-type: application/grpc' --header 'te: trailers' --data-binary @- --url "$grpc_url"
}

# grpc_call URL BASE64 SECONDS [CURL_OPTION...]
grpc_call() {
  { { grpc_request "$@" && echo status=0 >&5 || echo "status=$?" >&5; } | encoded reply; } 5>&1
}

# Prints the files with which this host reaches etcd, and those of their contents that it has.
read_etcd_access() {
  find_etcd_client
  printf '%s\n' "caFile=$authority" "certFile=$certificate" "keyFile=$key"
  [ ! -f "$authority" ] || encoded ca <"$authority"
  [ ! -f "$certificate" ] || encoded cert <"$certificate"
  [ ! -f "$key" ] || encoded key <"$key"
}
