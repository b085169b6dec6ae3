# shellcheck shell=sh
# etcd as this host sees it, whether or not it has a member.

etcd_setting() {
  if [ -f "$MANIFESTS/etcd.yaml" ]; then
    manifest_flag etcd "$1"
  elif has_etcd_container; then
    container_flag etcd "$1"
  else
    etcd_unit_setting "$1"
  fi
}

api_server_flag() {
  if [ "$SUPERVISOR" = container ]; then container_flag kube-apiserver "$1"; else manifest_flag kube-apiserver "$1"; fi
}

# Where its etcdctl is.
etcd_folder() {
  if [ -f "$MANIFESTS/etcd.yaml" ]; then
    static_etcd_folder
  elif has_etcd_container; then
    echo "/proc/$(container_field etcd .State.Pid)/root/usr/local/bin"
  else
    dirname "$(etcd_program)"
  fi
}

uses_api_servers_access() {
  [ ! -f "$MANIFESTS/etcd.yaml" ] && has_api_server
}

find_etcd_client() {
  if uses_api_servers_access; then
    authority=$(api_server_flag etcd-cafile)
    certificate=$(api_server_flag etcd-certfile) key=$(api_server_flag etcd-keyfile)
  elif [ -f "$MANIFESTS/etcd.yaml" ]; then
    authority=$(etcd_setting trusted-ca-file)
    certificate=${authority%/*}/healthcheck-client.crt key=${authority%/*}/healthcheck-client.key
  else
    authority=$(etcd_setting trusted-ca-file) certificate=$(etcd_variable ETCDCTL_CERT) key=$(etcd_variable ETCDCTL_KEY)
    [ -n "$certificate" ] || certificate=$(etcd_setting cert-file) key=$(etcd_setting key-file)
  fi
  if [ "$SUPERVISOR" = container ] && is_rkes kubelet; then KUBERNETES=$(rke_kubernetes_folder); fi
  authority=$(on_host "$authority") certificate=$(on_host "$certificate") key=$(on_host "$key")
}

# Where the node keeps a file that a container knows by this path.
on_host() {
  case $1 in /etc/kubernetes/*) echo "$KUBERNETES${1#/etc/kubernetes}" ;; *) echo "$1" ;; esac
}

# with_etcd_client COMMAND... adds the options for TLS.
with_etcd_client() {
  "$@" ${authority:+--cacert "$authority"} ${certificate:+--cert "$certificate" --key "$key"}
}

# The addresses of its own member, and those at which to ask for the others.
etcd_addresses() {
  [ "$SUPERVISOR" != container ] || note_docker
  if [ -f "$MANIFESTS/etcd.yaml" ] && [ -z "$(etcd_pid)" ]; then return; fi
  own=$(etcd_setting advertise-client-urls)
  if uses_api_servers_access; then seeds=$(api_server_flag etcd-servers); else seeds=$own; fi
  if [ "$SUPERVISOR" = container ] && docker_withheld "$own" "$seeds"; then
    echo unknown=yes
    return
  fi
  echo "$own" | tr , '\n' | sed '/^$/d; s/^/own=/'
  echo "$seeds" | tr , '\n' | sed '/^$/d; s/^/seed=/'
}

# docker_withheld OWN SEEDS: whether Docker runs, and one of these may be empty only because it gave no answer.
docker_withheld() {
  unit_is_active docker || return 1
  names=$(ask_docker container ls --all --format '{{.Names}}' 2>/dev/null) || return 0
  if [ -z "$1" ] && echo "$names" | grep -qx etcd; then return 0; fi
  [ -z "$2" ] && echo "$names" | grep -qx kube-apiserver
}

# save_etcd UPGRADE NAME
save_etcd() {
  private_folder "$SNAPSHOTS/$1"
  client=$(etcd_folder)/etcdctl
  [ -x "$client" ] || die "error: there is no etcdctl beside etcd, at $client"
  export ETCDCTL_API=3
  find_etcd_client
  with_etcd_client "$client" snapshot save "$SNAPSHOTS/$1/$2" --endpoints "$(etcd_setting advertise-client-urls | cut -d , -f 1)"
}

read_etcd_snapshot() {
  cat "$SNAPSHOTS/$1/$2"
}

etcd_tools() {
  programs=$(etcd_folder)
  for name in etcdctl etcdutl; do [ ! -f "$programs/$name" ] || echo "tool=$name"; done
}

# keep_etcd_programs FOLDER. A host's etcd comes from its process: its file on disk may be newer, and untried.
keep_etcd_programs() {
  programs=$(etcd_folder)
  for name in etcdctl etcdutl; do [ ! -f "$programs/$name" ] || cp -pL "$programs/$name" "$1"; done
  if [ "$(etcd_kind)" = host-service ] && etcd_is_plain; then
    pid=$(unit_pid etcd)
    if [ -n "$pid" ]; then cp -pL "/proc/$pid/exe" "$1/etcd"; else cp -p "$programs/etcd" "$1"; fi
  fi
}

unstage_etcd() {
  if has_etcd_container; then return; fi
  if has_etcd_unit; then rm -rf "$(dirname "$(etcd_program)")/.belay-staged"; fi
  data=$(etcd_setting data-dir)
  [ -z "$data" ] || rm -rf "$data/.belay-staged"
}
