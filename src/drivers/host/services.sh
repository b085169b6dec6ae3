# shellcheck shell=sh
# Asks the node's services with curl: for a job, for the guard, and where sshd does not forward.

# timed_curl OPTION... ends with SILENT after WAIT seconds. Its other statuses tell what the service did.
timed_curl() {
  local_curl --max-time "$WAIT" "$@" && return
  set -- $?
  case $1 in
  28) return "$SILENT" ;;
  2 | 4 | 23 | 26 | 27 | 1[2-9]?) unknown "curl failed with status $1" ;;
  *) return "$1" ;;
  esac
}
