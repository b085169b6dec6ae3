# shellcheck shell=dash
# Docker's configuration, images and programs. The kubelet reaches Docker through cri-dockerd, which is a unit of
# systemd, or runs inside the kubelet's container.
# needs: host/kubelet/process.sh host/runtimes/docker-client.sh host/runtimes/runtime.sh host/shell/destinations.sh
# needs: host/shell/output.sh host/shell/processes.sh host/supervisors/container.sh host/systemd/query.sh

docker_config_files() {
  local config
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

docker_sandbox_image() {
  {
    container_flag kubelet pod-infra-container-image
    flag_of "$(unit_pid "$(cri_unit)")" pod-infra-container-image
    kubelet_flag pod-infra-container-image
    ask_docker ps --all --filter label=io.kubernetes.docker.type=podsandbox --format '{{.Image}}'
  } | grep . | head -n 1
}

# Many nodes keep the logins of their private registries in the kubelet's root folder.
docker_pull() {
  local logins
  if docker image inspect -- "$1" >/dev/null 2>&1 || docker pull -- "$1"; then return; fi
  logins=$(container_flag kubelet root-dir)
  [ -f "${logins:=/var/lib/kubelet}/config.json" ] && docker --config "$logins" pull -- "$1"
}

# docker_neighbours NAME... prints the programs that are in the daemon's folder and that no package owns.
docker_neighbours() {
  local name neighbour
  for name; do
    neighbour=$(dirname "$(runtime_program)")/$name
    if [ -f "$neighbour" ] && ! is_packaged "$neighbour"; then echo "neighbour=$name"; fi
  done
}
