# shellcheck shell=dash disable=SC2034
# RKE1's containers. When belay replaces one, it keeps the old container, stopped and renamed, for a rollback.
# needs: host/runtimes/docker-client.sh host/shell/output.sh host/supervisors/supervisor.sh

OLD_PREFIX=belay-old-
SIDEKICK=service-sidekick
# Both lists are in the order of replacement. The sidekick comes first, since a new container takes its entrypoint
# from the sidekick that exists when it is created.
CONTROL_PLANE_CONTAINERS="$SIDEKICK kube-apiserver kube-controller-manager kube-scheduler"
NODE_CONTAINERS="$SIDEKICK nginx-proxy kube-proxy kubelet"
CONTAINERS='etcd kube-apiserver kube-controller-manager kube-scheduler nginx-proxy kube-proxy kubelet service-sidekick'

is_rke_container() {
  [ "$SUPERVISOR" = container ] && [ -n "$(container_field "$1" 'index .Config.Labels "io.rancher.rke.container.name"')" ]
}

# container_flag NAME FLAG also works while the container is stopped or renamed.
container_flag() {
  local each
  for each in "$1" "$OLD_PREFIX$1"; do container_field "$each" 'join .Args "\n"' | grep . && break; done | sed -n "s/^--$2=//p" | tail -n 1
}

# Prints where /etc/kubernetes is on the node, which prefix_path in cluster.yml changes.
rke_kubernetes_folder() {
  container_field kubelet 'range .Mounts}}{{if eq .Destination "/etc/kubernetes"}}{{.Source}}{{end}}{{end'
}

# Prints a container's log without the shell trace of rke-tools' entrypoint, which holds registry credentials.
container_log() {
  local since
  # Use --since only for a running container: one that exits at once logs before the start time that Docker records.
  since=$(container_field "$1" 'if eq .State.Status "running"}}{{.State.StartedAt}}{{end')
  ask_docker logs --tail 300 ${since:+--since "$since"} "$1" 2>&1 | sed 's/{"auths".*}}//; /^++* /d' | as_log_lines
}
