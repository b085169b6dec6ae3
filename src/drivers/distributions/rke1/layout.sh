# shellcheck shell=dash disable=SC2034
# RKE1's containers.
# needs: host/runtimes/docker-client.sh host/shell/look.sh

RKE_SIDEKICK=service-sidekick
# The sidekick comes first, since a new container takes its entrypoint from the sidekick that exists when it is created.
RKE_CONTROL_PLANE="$RKE_SIDEKICK kube-apiserver kube-controller-manager kube-scheduler"
RKE_NODE="$RKE_SIDEKICK nginx-proxy kube-proxy kubelet"
RKE_CONTAINERS='etcd kube-apiserver kube-controller-manager kube-scheduler nginx-proxy kube-proxy kubelet service-sidekick'
RKE_KUBELET_KUBECONFIG=/etc/kubernetes/ssl/kubecfg-kube-node.yaml

is_rke_container() {
  [ -n "$(container_field "$1" 'index .Config.Labels "io.rancher.rke.container.name"')" ]
}

# The shell trace of rke-tools' entrypoint holds registry credentials.
without_rke_trace() {
  sed 's/{"auths".*}}//; /^++* /d'
}

# The tmpfs keeps Docker from copying the image's volume.
starts_rke_tools() {
  local tools slow
  tools=$(docker ps --all --filter "name=$RKE_SIDEKICK\$" --format '{{.Image}}' | tail -n 1)
  slow=$(slowness) || return
  timeout $((60 * slow)) docker run --rm --privileged --pid host --network host --tmpfs /opt/rke-tools --entrypoint true -- "$tools"
}
