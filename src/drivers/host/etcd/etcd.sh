# shellcheck shell=dash
# How this host runs etcd, if it has a member.
# needs: distributions/containers.sh host/etcd/host-service.sh host/etcd/static-pod.sh host/paths.sh
# needs: host/runtimes/docker-client.sh host/supervisors/container.sh

etcd_kind() {
  if [ -f "$MANIFESTS/etcd.yaml" ]; then
    echo static-pod
  elif has_etcd_unit; then
    echo host-service
  elif has_etcd_container; then
    echo container
  elif has_api_server; then
    echo external
  else
    echo none
  fi
}

has_etcd_container() {
  has_container etcd
}

has_api_server() {
  [ -f "$MANIFESTS/kube-apiserver.yaml" ] || is_component kube-apiserver
}

etcd_setting() {
  if [ -f "$MANIFESTS/etcd.yaml" ]; then
    manifest_flag etcd "$1"
  elif has_etcd_container; then
    container_flag etcd "$1"
  else
    etcd_unit_setting "$1"
  fi
}

# Prints the folder that holds the etcdctl of this host's etcd member.
etcd_folder() {
  if [ -f "$MANIFESTS/etcd.yaml" ]; then
    static_etcd_folder
  elif has_etcd_container; then
    echo "/proc/$(container_field etcd .State.Pid)/root/usr/local/bin"
  else
    dirname "$(etcd_program)"
  fi
}

etcd_tools() {
  local programs name
  programs=$(etcd_folder)
  for name in etcdctl etcdutl; do [ ! -f "$programs/$name" ] || echo "tool=$name"; done
}
