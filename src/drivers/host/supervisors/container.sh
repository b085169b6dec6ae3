# shellcheck shell=sh
# Docker runs the kubelet, as on RKE1.

# While Docker is down only RKE's files can tell.
container_has_kubelet() {
  is_rkes kubelet || is_rkes "${OLD}kubelet" || { ! docker_answers && [ -f /etc/kubernetes/ssl/kubecfg-kube-node.yaml ]; }
}

container_kubelet_pid() {
  process_in "$(container_field kubelet .State.Pid)" kubelet
}

container_kubelet_start_facts() {
  process_start_facts "$1"
}

container_kubelet_stop() {
  # A request to the socket of a stopped Docker would start it, and a hung one has to be restarted first.
  if docker_answers; then stop_container kubelet; fi
}

# After an interruption there may be only the old one.
container_kubelet_start() {
  present=$(id_of kubelet)
  [ -n "$present" ] || take_back kubelet
  shown docker start kubelet
}

container_kubelet_log() {
  container_log kubelet
}

# It starts with Docker, and again whenever it exits.
container_kubelet_outlasts_runtime() {
  echo yes
}

container_order_services() {
  systemctl is-enabled --quiet docker || shown systemctl enable docker
}

container_kubelet_at_boot() {
  if [ -n "$(kubelet_pid)" ]; then echo after-runtime; else echo not-started; fi
}
