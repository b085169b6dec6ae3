# shellcheck shell=dash
# Which container runtime the node has, and where its program is.
# needs: host/cri/socket.sh host/kubelet/process.sh host/runtimes/docker-client.sh host/shell/destinations.sh
# needs: host/shell/look.sh host/supervisors/supervisor.sh host/supervisors/task.sh host/systemd/query.sh

RUNTIME_KIND=
RUNTIME_UNIT=

# Caches the kubelet and the runtime's unit for the rest of the call. Use it only in calls that change nothing.
cache_node() {
  [ -z "$RUNTIME_UNIT" ] || return 0
  cache_kubelet
  cache_cri_socket
  RUNTIME_KIND=$(runtime_kind)
  RUNTIME_UNIT=$(runtime_unit)
  [ "$SUPERVISOR $RUNTIME_KIND" != 'systemd docker' ] || cache_docker
  if has_systemd; then cache_unit "$RUNTIME_UNIT"; fi
}

# What remote.ts needs to know to choose how it asks the node.
traits() {
  cache_cri_socket
  printf runtime= && runtime_kind
  echo "supervisor=$SUPERVISOR"
  print_cri_socket
  yes_if hasCurl have curl
}

runtime_kind() {
  case ${CRI_SOCKET:-$(cri_socket)} in
  */k3s/*) echo unknown ;;
  *containerd*) echo containerd ;;
  *crio*) echo cri-o ;;
  *docker*) echo docker ;;
  *) echo unknown ;;
  esac
}

runtime_unit() {
  case ${RUNTIME_KIND:-$(runtime_kind)} in cri-o) echo crio ;; docker) echo docker ;; *) echo containerd ;; esac
}

# by_runtime FOR_CONTAINERD FOR_CRIO FOR_DOCKER [ARGUMENT...] calls one of these three functions.
by_runtime() {
  local chosen
  case ${RUNTIME_UNIT:-$(runtime_unit)} in crio) chosen=$2 ;; docker) chosen=$3 ;; *) chosen=$1 ;; esac
  shift 3
  "$chosen" "$@"
}

# Prints the unit that serves CRI. cri-dockerd's unit is named cri-docker or cri-dockerd.
cri_unit() {
  local adapter
  if [ "$(runtime_kind)" = docker ]; then
    for adapter in cri-dockerd cri-docker; do
      if [ -n "$(unit_program $adapter)" ]; then echo $adapter && return; fi
    done
  fi
  runtime_unit
}

runtime_pid() {
  if has_systemd; then unit_pid "${RUNTIME_UNIT:-$(runtime_unit)}"; else task_runtime_pid; fi
}

runtime_program() {
  set -- "$(unit_program "${RUNTIME_UNIT:-$(runtime_unit)}")"
  [ -n "$1" ] && yes_or_no readlink -f "$1"
}

# Prints where a release goes: the running program's folder, unless a package owns the program or it is read-only.
runtime_folder() {
  local daemon
  daemon=${RUNTIME_UNIT:-$(runtime_unit)}
  [ "$daemon" != docker ] || daemon=dockerd
  first_usable "$(runtime_program)" "/usr/local/bin/$daemon" "/opt/bin/$daemon"
}
