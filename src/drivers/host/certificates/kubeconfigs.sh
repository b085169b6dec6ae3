# shellcheck shell=dash
# Asks the API as each of the node's own clients would.
# needs: host/admin-conf.sh host/paths.sh host/shell/look.sh

# try_kubeconfigs FILE... prints tried=CURL_STATUS|WORDS for each. Only a client that the API knows may read /api.
# shellcheck disable=SC2034 # the functions that it calls read these variables
try_kubeconfigs() (
  authority=$(mktemp)
  trap 'rm -f "$authority"' EXIT
  WAIT=$FIRST_WAIT
  for ADMIN_CONF; do
    status=0
    admin_pem certificate-authority >"$authority"
    words=$(admin_curl --fail --output /dev/null --cacert "$authority" --url "$(admin_field server)/api" 2>&1) || status=$?
    echo "tried=$status|$(first_line "$words")"
  done
)
