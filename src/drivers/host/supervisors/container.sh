# shellcheck shell=dash
# Components that run as Docker's containers. belay keeps one that it replaces, stopped and renamed, for a rollback.
# needs: distributions/containers.sh host/runtimes/docker-client.sh host/shell/output.sh

OLD_PREFIX=belay-old-

# has_container NAME also holds while only the old container exists.
has_container() {
  is_component "$1" || is_component "$OLD_PREFIX$1"
}

container_has_kubelet() {
  has_container kubelet || { ! docker_answers && [ -f "$CONTAINER_KUBELET_FILE" ]; }
}

# container_flag NAME FLAG also works while the container is stopped or renamed.
container_flag() {
  local each
  for each in "$1" "$OLD_PREFIX$1"; do container_field "$each" 'join .Args "\n"' | grep . && break; done | sed -n "s/^--$2=//p" | tail -n 1
}

# Prints where the node keeps what the containers know as /etc/kubernetes.
mounted_kubernetes_folder() {
  container_field kubelet 'range .Mounts}}{{if eq .Destination "/etc/kubernetes"}}{{.Source}}{{end}}{{end'
}

container_log() {
  local since
  # Use --since only for a running container: one that exits at once logs before the start time that Docker records.
  since=$(container_field "$1" 'if eq .State.Status "running"}}{{.State.StartedAt}}{{end')
  ask_docker logs --tail 300 ${since:+--since "$since"} "$1" 2>&1 | without_credentials | as_log_lines
}
