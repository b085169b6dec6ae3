# shellcheck shell=sh
# etcd as kubeadm's static pod. Nodes seldom have etcdctl, but the member's image does.

etcd_flag() {
  sed -n "s/^ *- [\"']\{0,1\}--$1=\([^\"']*\).*/\1/p" "$MANIFESTS/etcd.yaml" 2>/dev/null | tail -n 1
}

# Pods may run an etcd of their own; ours has the node's data folder, and listens where the manifest says.
etcd_pid() {
  urls=$(etcd_flag listen-client-urls) || return 0
  data=$(etcd_flag data-dir)
  [ -d "$data" ] || return 0
  grep -lx etcd /proc/[0-9]*/comm 2>/dev/null | cut -d / -f 3 | while read -r pid; do
    if is_same_file "/proc/$pid/root$data" "$data" && [ "$(flag_of "$pid" listen-client-urls)" = "$urls" ]; then
      echo "$pid"
      break
    fi
  done
}

etcdctl() {
  pid=$(etcd_pid)
  [ -n "$pid" ] || die "this node's etcd member is not running"
  client=/proc/$pid/root/usr/local/bin/etcdctl
  [ -x "$client" ] || die "the etcd image has no /usr/local/bin/etcdctl"
  authority=$(etcd_flag trusted-ca-file)
  "$client" --endpoints "$(etcd_flag listen-client-urls | cut -d , -f 1)" --cacert "$authority" \
    --cert "${authority%/*}/healthcheck-client.crt" --key "${authority%/*}/healthcheck-client.key" "$@"
}

# It exits with 1 where a member is unwell, and still prints them all.
etcd_health() {
  etcd_flag advertise-client-urls | tr , '\n' | sed 's/^/own=/'
  [ -z "$(etcd_pid)" ] || echo "health=$(etcdctl endpoint health --cluster --command-timeout 5s --write-out json)"
}

# save_etcd UPGRADE NAME
save_etcd() {
  private_folder "$SNAPSHOTS/$1"
  etcdctl snapshot save "$SNAPSHOTS/$1/$2"
}

read_etcd_snapshot() {
  cat "$SNAPSHOTS/$1/$2"
}
