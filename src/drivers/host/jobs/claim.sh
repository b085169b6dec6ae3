# shellcheck shell=dash
# Records an upgrade as the node's owner.
# needs: host/jobs/owner.sh host/kubelet/process.sh host/shell/files.sh

# claim_node UPGRADE
claim_node() {
  local socket
  lock_ownership
  private_folder "$RUN/jobs/$1"
  socket=$(kubelet_flag container-runtime-endpoint)
  [ -z "$socket" ] || echo "${socket#unix://}" | write_file "$RUN/socket"
  read_owner
  [ "$OWNER" = "$1" ] || echo "$1" | write_file "$RUN/owner"
}
