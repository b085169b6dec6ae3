# shellcheck shell=dash
# The addresses and certificates with which this host reaches etcd, whether or not it runs an etcd member.
# needs: distributions/containers.sh host/etcd/etcd.sh host/etcd/host-service.sh host/etcd/static-pod.sh host/paths.sh
# needs: host/runtimes/docker-client.sh host/shell/output.sh host/supervisors/container.sh
# needs: host/supervisors/supervisor.sh host/systemd/query.sh

unset CLIENT_CA CLIENT_CERT CLIENT_KEY

api_server_flag() {
  if [ "$SUPERVISOR" = container ]; then container_flag kube-apiserver "$1"; else manifest_flag kube-apiserver "$1"; fi
}

uses_api_servers_access() {
  [ ! -f "$MANIFESTS/etcd.yaml" ] && has_api_server
}

# Sets CLIENT_CA, CLIENT_CERT and CLIENT_KEY to paths on the node.
find_etcd_client() {
  if uses_api_servers_access; then
    CLIENT_CA=$(api_server_flag etcd-cafile)
    CLIENT_CERT=$(api_server_flag etcd-certfile) CLIENT_KEY=$(api_server_flag etcd-keyfile)
  elif [ -f "$MANIFESTS/etcd.yaml" ]; then
    CLIENT_CA=$(etcd_setting trusted-ca-file)
    CLIENT_CERT=${CLIENT_CA%/*}/healthcheck-client.crt CLIENT_KEY=${CLIENT_CA%/*}/healthcheck-client.key
  else
    CLIENT_CA=$(etcd_setting trusted-ca-file) CLIENT_CERT=$(etcd_variable ETCDCTL_CERT) CLIENT_KEY=$(etcd_variable ETCDCTL_KEY)
    [ -n "$CLIENT_CERT" ] || CLIENT_CERT=$(etcd_setting cert-file) CLIENT_KEY=$(etcd_setting key-file)
  fi
  if is_component kubelet; then KUBERNETES=$(mounted_kubernetes_folder); fi
  CLIENT_CA=$(on_host "$CLIENT_CA") CLIENT_CERT=$(on_host "$CLIENT_CERT") CLIENT_KEY=$(on_host "$CLIENT_KEY")
}

# on_host PATH prints where the node keeps the file that a container knows by this path.
on_host() {
  case $1 in /etc/kubernetes/*) echo "$KUBERNETES${1#/etc/kubernetes}" ;; *) echo "$1" ;; esac
}

# with_etcd_client COMMAND... adds the options for TLS.
with_etcd_client() {
  "$@" ${CLIENT_CA:+--cacert "$CLIENT_CA"} ${CLIENT_CERT:+--cert "$CLIENT_CERT" --key "$CLIENT_KEY"}
}

# Prints the paths of etcd's CA, client certificate and key.
read_etcd_access() {
  find_etcd_client
  printf '%s\n' "caFile=$CLIENT_CA" "certFile=$CLIENT_CERT" "keyFile=$CLIENT_KEY"
  yes_if hasCurl have curl
}

read_etcd_credentials() {
  find_etcd_client
  [ ! -f "$CLIENT_CA" ] || encoded ca <"$CLIENT_CA"
  [ ! -f "$CLIENT_CERT" ] || encoded cert <"$CLIENT_CERT"
  [ ! -f "$CLIENT_KEY" ] || encoded key <"$CLIENT_KEY"
}

# Prints the addresses of this host's member, and those at which to ask for the list of members.
etcd_addresses() {
  local own seeds
  [ "$SUPERVISOR" != container ] || cache_docker
  if [ -f "$MANIFESTS/etcd.yaml" ] && [ -z "$(etcd_pid)" ]; then return; fi
  own=$(etcd_setting advertise-client-urls)
  if uses_api_servers_access; then seeds=$(api_server_flag etcd-servers); else seeds=$own; fi
  if [ "$SUPERVISOR" = container ] && docker_did_not_answer "$own" "$seeds"; then
    echo unknown=yes
    return
  fi
  echo "$own" | tr , '\n' | sed '/^$/d; s/^/own=/'
  echo "$seeds" | tr , '\n' | sed '/^$/d; s/^/seed=/'
}

# docker_did_not_answer OWN SEEDS says whether OWN or SEEDS may be empty only because a running Docker did not answer.
docker_did_not_answer() {
  local names
  unit_is_active docker || return 1
  names=$(ask_docker container ls --all --format '{{.Names}}' 2>/dev/null) || return 0
  if [ -z "$1" ] && echo "$names" | grep -qx etcd; then return 0; fi
  [ -z "$2" ] && echo "$names" | grep -qx kube-apiserver
}
