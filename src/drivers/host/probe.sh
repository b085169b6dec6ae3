# shellcheck shell=dash disable=SC2034
# Asks a component of the control plane for its health.
# needs: host/admin-conf.sh host/shell/curl.sh host/shell/look.sh

# http_call URL SECONDS anonymous|admin
http_call() {
  local caller status
  WAIT=$2 caller=$3 status=0
  set -- --insecure --output /dev/null --write-out 'reply=%{http_code}\n' --url "$1"
  if [ "$caller" = anonymous ]; then timed_curl "$@"; else admin_curl "$@"; fi || status=$?
  echo "status=$status"
}
