# shellcheck shell=dash
# etcd as kubeadm's static pod. Nodes seldom have etcdctl, but the member's image does.
# needs: host/paths.sh host/shell/processes.sh

# Other pods may run etcd too. The cluster's member mounts the manifest's data folder and listens on its URLs.
etcd_pid() {
  local urls data pid
  urls=$(manifest_flag etcd listen-client-urls)
  data=$(manifest_flag etcd data-dir)
  [ -d "$data" ] || return 0
  pids_named etcd | while read -r pid; do
    if is_same_file "/proc/$pid/root$data" "$data" && [ "$(flag_of "$pid" listen-client-urls)" = "$urls" ]; then
      echo "$pid"
      break
    fi
  done
}

static_etcd_folder() {
  local pid
  pid=$(etcd_pid)
  [ -n "$pid" ] || die "this node's etcd member is not running"
  echo "/proc/$pid/root/usr/local/bin"
}
