# shellcheck shell=sh
# Docker. Under a kubelet of systemd's, cri-dockerd stands before it; RKE1 has that inside the kubelet's container.

DOCKER_IS_HUNG=

# A hung Docker is waited for once. A wait at each question would add up to more than a call may be silent.
note_docker() {
  docker_answers || [ $? != "$SILENT" ] || DOCKER_IS_HUNG=yes
}

# A request to the socket of a stopped Docker would start it.
ask_docker() {
  [ -z "$DOCKER_IS_HUNG" ] || return "$SILENT"
  unit_is_active docker || return 1
  patiently within_wait docker "$@" && return
  set -- $? "$1"
  [ "$1" = "$SILENT" ] || return "$1"
  # Callers take no answer to mean that Docker is down, so one that still tells its version must not give none.
  [ "$2" = version ] || ! docker_answers || unknown "docker $2 gave no answer"
  return "$SILENT"
}

docker_version() {
  ask_docker version --format '{{.Server.Version}}' 2>/dev/null
}

docker_answers() {
  docker_version >/dev/null
}

# The unit that the kubelet speaks to. Kubespray has a name of its own for cri-dockerd's.
cri_unit() {
  if [ "$(runtime_kind)" = docker ]; then
    for adapter in cri-dockerd cri-docker; do
      if [ -n "$(unit_program $adapter)" ]; then echo $adapter && return; fi
    done
  fi
  runtime_unit
}

# docker_units tac|cat prints those that exist. Sockets go first and come back first, or a request would start their unit.
docker_units() {
  printf '%s\n' docker "$(cri_unit)" | uniq | "$1" | while read -r service; do
    [ "$(unit_property "$service.socket" LoadState)" != loaded ] || echo "$service.socket"
    echo "$service"
  done
}

docker_stop() {
  for part in $(docker_units tac); do unit_stop "$part" "$1"; done
}

docker_start() {
  for part in $(docker_units cat); do unit_start "$part"; done
}

# With live-restore they would outlast Docker. etcd goes last.
docker_stop_pods() {
  docker_answers || return 0
  for spared in etcd ''; do
    docker ps --filter label=io.kubernetes.pod.name --format '{{.ID}} {{.Label "io.kubernetes.container.name"}}' |
      awk -v spared="$spared" '$2 != spared { print $1 }' | xargs -r docker stop >/dev/null || true
  done
}

docker_config_files() {
  config=$(flag_of "$(unit_pid docker)" config-file)
  echo "${config:-/etc/docker/daemon.json}"
}

docker_config() {
  ask_docker info --format 'oci={{(index .Runtimes .DefaultRuntime).Path}}{{println}}storage={{.Driver}}' || true
  echo "sandbox=$(docker_sandbox_image)"
}

dump_docker_config() {
  docker_config | encoded config
}

docker_running_config() {
  docker_config
}

docker_sandbox_image() {
  {
    container_flag kubelet pod-infra-container-image
    flag_of "$(unit_pid "$(cri_unit)")" pod-infra-container-image
    kubelet_flag pod-infra-container-image
    ask_docker ps --all --filter label=io.kubernetes.docker.type=podsandbox --format '{{.Image}}'
  } | grep . | head -n 1
}

# Nothing of Docker's outlives it.
docker_monitor_pids() { :; }

docker_monitors() { :; }

docker_keep_helpers() { :; }

docker_running() {
  sure ask_docker ps --quiet --no-trunc | sed 's/^/id=/'
}

docker_process() {
  echo "pid=$(container_field "$1" .State.Pid)"
}

# RKE1 leaves the logins of its private registries with the kubelet, as does many a kubeadm node.
docker_pull() {
  if docker image inspect -- "$1" >/dev/null 2>&1 || docker pull -- "$1"; then return; fi
  logins=$(container_flag kubelet root-dir)
  [ -f "${logins:=/var/lib/kubelet}/config.json" ] && docker --config "$logins" pull -- "$1"
}

# The programs that a static installation has beside the daemon.
docker_neighbours() {
  for name; do
    neighbour=$(dirname "$(runtime_program)")/$name
    if [ -f "$neighbour" ] && ! is_packaged "$neighbour"; then echo "neighbour=$name"; fi
  done
}
