# shellcheck shell=dash
# Calls the Kubernetes API from a control-plane node, with the credentials that kubeadm uses there.
# needs: host/admin-conf.sh host/node-api.sh

# A key that is written here reaches no disk.
MEMORY=/run
unset ADMIN_FOLDER

admin_server() {
  echo "server=$(admin_field server)"
}

# write_admin_files FOLDER writes the three files that node-api.ts names.
write_admin_files() {
  admin_pem certificate-authority >"$1/ca.crt"
  admin_pem client-certificate >"$1/admin.crt"
  admin_pem client-key >"$1/admin.key"
}

ask_as_admin() {
  ADMIN_FOLDER=$(mktemp -d "$MEMORY/belay-admin.XXXXXX")
  trap 'rm -rf "$ADMIN_FOLDER"' EXIT
  trap 'exit 1' HUP INT TERM PIPE
  write_admin_files "$ADMIN_FOLDER"
  cd "$ADMIN_FOLDER" || return
  make_requests env
}
