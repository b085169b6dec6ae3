# shellcheck shell=dash
# Lets a Temporal worker that has no kubeconfig reach this node's API server.
# needs: host/admin-conf.sh host/admin.sh host/certificates/issue.sh host/paths.sh host/shell/output.sh

# read_api_access, with a public key in INPUT. It prints no certificate if this node cannot sign one.
read_api_access() {
  local file authority key
  for file in "$ADMIN_CONF" "$MANIFESTS/kube-apiserver.yaml"; do
    [ -f "$file" ] || die "cannot find $file"
  done
  encoded manifest <"$MANIFESTS/kube-apiserver.yaml"
  echo "clusterName=$(admin_field name clusters:)"
  authority=$(admin_pem certificate-authority)
  echo "$authority" | only_certificates | encoded ca
  authority=$(manifest_flag kube-apiserver client-ca-file)
  # The flag may name a bundle that begins with another CA.
  for file in "$authority" "${authority%/*}/ca.crt"; do
    key=$(key_beside "$file")
    [ -n "$key" ] || continue
    certify_as_admin "$file" "$key"
    return
  done
}

# certify_as_admin CA CA_KEY gives the public key in INPUT the subject of admin.conf, for one day.
certify_as_admin() (
  folder=$(mktemp -d "$MEMORY/belay-admin.XXXXXX")
  trap 'rm -rf "$folder"' EXIT
  trap 'exit 1' HUP INT TERM PIPE
  cd "$folder" || exit
  write_admin_files .
  printf '%s\n' "$INPUT" >public
  printf '%s\n' 'basicConstraints = critical, CA:FALSE' 'extendedKeyUsage = clientAuth' "$(authority_extension "$1")" >extensions
  openssl x509 -x509toreq -in admin.crt -signkey admin.key -out request >&2
  openssl x509 -req -in request -force_pubkey public -CA "$1" -CAkey "$2" -set_serial "0x01$(openssl rand -hex 15)" \
    -sha256 -days 1 -extfile extensions -out signed >&2
  encoded cert <signed
)
