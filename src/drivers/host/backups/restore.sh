# shellcheck shell=dash
# Puts a pre-upgrade backup back.
# needs: host/backups/folders.sh host/backups/pre-upgrade.sh host/backups/seed.sh host/cri/cri.sh host/etcd/etcd.sh
# needs: host/etcd/host-service.sh host/etcd/programs.sh host/etcd/static-pod.sh host/guard/state.sh
# needs: host/kubelet/control.sh host/kubelet/install.sh host/shell/files.sh host/shell/replace.sh
# needs: host/systemd/control.sh

# stop_for_restore PARTS [REQUEST...]. PARTS names control-plane, etcd or both. The requests remove the static pods.
stop_for_restore() {
  local parts
  parts=$1
  shift
  case $parts in *control-plane*)
    cri_answers || die 'error: the runtime gives no answer, so it cannot stop the control plane'
    disarm_guard
    kubelet_stop
    send_requests "$@"
    [ -z "$(etcd_pid)" ] || die "error: etcd's static pod still runs"
    ;;
  esac
  case $parts in *etcd*) if has_etcd_unit; then unit_stop etcd 60; fi ;; esac
}

# start_restored RESTORE POINT PARTS [REQUEST...]
start_restored() {
  local restore point kept file
  restore=$1 point=$2 kept=$(origin_of "$2")
  shift 2
  # A reboot may have started etcd or the control plane again since they were stopped.
  stop_for_restore "$@"
  if [ -d "$kept/control-plane" ]; then
    build_once "$SNAPSHOTS/$restore/displaced" keep_control_plane
    (cd "$kept/control-plane" && find . -type f) | while IFS= read -r file; do
      replace_file "$kept/control-plane/$file" "${file#.}"
    done
  fi
  case $1 in *etcd*)
    swap_data "$(seeds_of "$point")/$restore" "$restore"
    if [ "$(etcd_kind)" = host-service ]; then
      install_etcd "$kept/etcd"
      unit_start etcd
    fi
    ;;
  esac
  case $1 in *control-plane*) start_kubelet "$restore" snapshot ;; esac
}

# swap_data SEED RESTORE. It works inside the data folder, which may be a mount point, and keeps the old data there.
swap_data() {
  local data
  data=${1%/*/*}
  [ -d "$1" ] || die "error: the etcd data restored from the snapshot is missing from $1"
  [ -d "$1/member" ] || return 0
  [ ! -d "$data/member" ] || mv -T "$data/member" "$data/member.before-$2"
  mv -T "$1/member" "$data/member"
  sync -f "$data"
}
