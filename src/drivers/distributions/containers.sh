# shellcheck shell=dash disable=SC2034
# The table of distributions, for the shell: those that run Kubernetes' components as Docker's containers.
# needs: distributions/rke1/layout.sh host/supervisors/supervisor.sh

CONTAINERS=$RKE_CONTAINERS
# Each list is in the order of replacement.
CONTROL_PLANE_CONTAINERS=$RKE_CONTROL_PLANE
NODE_CONTAINERS=$RKE_NODE
# This container only lends its volume to the others, and is never started.
VOLUME_CONTAINER=$RKE_SIDEKICK
# While Docker is down, only this file shows that the node has a kubelet.
CONTAINER_KUBELET_FILE=$RKE_KUBELET_KUBECONFIG

# is_component NAME says whether the container is the distribution's, and not one of the site's with that name.
is_component() {
  [ "$SUPERVISOR" = container ] && is_rke_container "$1"
}

without_credentials() {
  without_rke_trace
}

# Whether Docker can start a privileged container, such as the kubelet or the helper container of a login with no sudo.
starts_containers() {
  starts_rke_tools
}
