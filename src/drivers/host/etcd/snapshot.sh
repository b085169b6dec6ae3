# shellcheck shell=dash
# Takes etcd snapshots.
# needs: host/backups/folders.sh host/etcd/access.sh host/etcd/etcd.sh

# save_etcd UPGRADE NAME
save_etcd() {
  local client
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
