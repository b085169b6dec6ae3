# shellcheck shell=sh disable=SC2030,SC2031
# An origin is what a host had before an upgrade's first change to it, and what a restore goes back to.
# Unlike the node's snapshot, no later hop or retry replaces any part of it. docs/reference/nodes.md describes its layout.

ORIGIN_FORMAT=1

origin_of() {
  echo "$SNAPSHOTS/$1/origin"
}

begin_origin() {
  origin=$(origin_of "$1")
  private_folder "$origin"
  echo $ORIGIN_FORMAT | write_file "$origin/format"
}

# keep_origin UPGRADE NAME
keep_origin() {
  begin_origin "$1"
  printf '%s\n' "$2" | write_file "$origin/name"
  [ ! -f "$MANIFESTS/kube-apiserver.yaml" ] || build_once "$origin/control-plane" keep_control_plane
  case $(etcd_kind) in static-pod | host-service) build_once "$origin/etcd" keep_etcd_programs ;; esac
}

keep_control_plane() {
  authority=$(manifest_flag kube-apiserver client-ca-file)
  {
    for component in $COMPONENTS; do echo "$MANIFESTS/$component.yaml"; done
    for name in admin super-admin controller-manager scheduler; do echo "/etc/kubernetes/$name.conf"; done
    echo "$KUBESPRAY_KUBEADM_CONFIG"
    manifest_flag kube-apiserver encryption-provider-config
    if cmp -s "$ADMIN_CONF" "$ROOT_KUBECONFIG"; then echo "$ROOT_KUBECONFIG"; fi
    [ -z "$authority" ] || find -H "${authority%/*}" -type f
  } | keep_files "$1"
}

keep_first_snapshot() {
  begin_origin "$1"
  build_once "$origin/node" link_snapshot "$(snapshot_of "$1")"
}

# link_snapshot TO FROM. A restore leaves the runtime as it is, so the note of its swap stays behind.
link_snapshot() {
  cp -al "$2/." "$1"
  rm -rf "$1/runtime"
}

# mark_point UPGRADE JSON
mark_point() {
  [ -f "$(origin_of "$1")/point.json" ] || printf '%s\n' "$2" | write_file "$(origin_of "$1")/point.json"
}

# One line for each: the upgrade, the format, and in base64 the name, point, baseline, images and certificate.
list_origins() {
  for origin in "$SNAPSHOTS"/*/origin; do
    [ -f "$origin/format" ] || continue
    upgrade=${origin%/*} kept=$origin/control-plane
    printf 'origin=%s %s' "${upgrade##*/}" "$(cat "$origin/format")"
    for file in name point.json node/baseline.json; do printf ' %s' "$(base64 "$origin/$file" 2>/dev/null | tr -d '\n')"; done
    printf ' %s' "$(cat "$kept$MANIFESTS"/*.yaml 2>/dev/null | sed -n 's/^[ -]*image: *//p' | base64 | tr -d '\n')"
    certificate=$(MANIFESTS=$kept$MANIFESTS && manifest_flag kube-apiserver tls-cert-file)
    printf ' %s\n' "$(sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/p' "$kept$certificate" 2>/dev/null | base64 | tr -d '\n')"
  done
}

# By the manifests of that time: the present ones may be what is broken.
seeds_of() (
  if [ -d "$(origin_of "$1")/control-plane" ]; then MANIFESTS=$(origin_of "$1")/control-plane$MANIFESTS; fi
  [ -z "$(etcd_setting wal-dir)" ] || die 'error: belay cannot restore an etcd that has a wal-dir of its own'
  [ -d "$(etcd_setting data-dir)" ] || die "error: cannot find etcd's data folder"
  echo "$(etcd_setting data-dir)/.belay-staged"
)

# inspect_seed RESTORE POINT
inspect_seed() {
  seeds=$(seeds_of "$2")
  private_folder "$seeds"
  echo "folder=$seeds"
  yes_if ready test -d "$seeds/$1"
}

# runnable PROGRAM prints the path of a copy that may be run, as /var may be noexec.
runnable() {
  tools=$(first_usable /usr/local/bin/etcdutl.belay /opt/bin/etcdutl.belay)/.belay-staged
  private_folder "$tools"
  cp -f "$1" "$tools/restorer"
  trust_staged "$tools/restorer"
  echo "$tools/restorer"
}

# kept_tools POINT
kept_tools() {
  kept=$(origin_of "$1")/etcd
  echo "uploads=$RUN"
  yes_if hasEtcdutl test -f "$kept/etcdutl"
  if [ -f "$kept/etcdutl" ] || [ ! -f "$kept/etcdctl" ]; then return; fi
  client=$(runnable "$kept/etcdctl")
  export ETCDCTL_API=3
  said=$(bounded "$client" version)
  echo "etcdctl=$said" | head -n 1
}

# keep_restorer POINT ARCHIVE SHA256. A release before 3.5 has only etcdctl.
keep_restorer() {
  [ "$(sha256sum <"$2" | cut -d ' ' -f 1)" = "$3" ] || die "error: etcd's release did not arrive whole"
  private_folder "$2.files"
  extract_etcd "$2.files" "$2"
  if [ -f "$2.files/etcdutl" ]; then name=etcdutl; else name=etcdctl; fi
  replace_file "$2.files/$name" "$(origin_of "$1")/etcd/$name"
  rm -rf "$2" "$2.files"
}

# seed_member RESTORE POINT FILE NAME PEER_URLS CLUSTER. The new token keeps any member on the old data out.
seed_member() {
  seeds=$(seeds_of "$2") kept=$(origin_of "$2")/etcd
  if [ -f "$kept/etcdutl" ]; then restorer=$(runnable "$kept/etcdutl"); else restorer=$(runnable "$kept/etcdctl"); fi
  export ETCDCTL_API=3
  # Watchers remember later revisions. This makes every one of them list again.
  help=$("$restorer" snapshot restore --help)
  case $help in *bump-revision*) bump='--bump-revision 1000000000 --mark-compacted' ;; *) bump= ;; esac
  # shellcheck disable=SC2086 # several words
  "$restorer" snapshot restore "$3" --data-dir "$3.data" --name "$4" --initial-advertise-peer-urls "$5" \
    --initial-cluster "$6" --initial-cluster-token "$1" $bump
  chown -R --reference "${seeds%/*}" "$3.data"
  flush "$3.data"
  mv -T "$3.data" "$seeds/$1"
  rm "$3"
}

# adopt_origin RESTORE POINT
adopt_origin() {
  link_snapshot "$(begin_snapshot "$1")" "$(origin_of "$2")/node"
  end_snapshot "$1"
}

# stop_for_restore PARTS [REQUEST...]. PARTS names control-plane, etcd or both. The requests remove the former's pods.
stop_for_restore() {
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
  restore=$1 point=$2 kept=$(origin_of "$2")
  shift 2
  # A reboot may have started them meanwhile.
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

# swap_data SEED RESTORE. Inside the data folder, which may be a mount point. What is discarded stays beside it.
swap_data() {
  data=${1%/*/*}
  [ -d "$1" ] || die "error: the data that was made of the snapshot is gone from $1"
  [ -d "$1/member" ] || return 0
  [ ! -d "$data/member" ] || mv -T "$data/member" "$data/member.before-$2"
  mv -T "$1/member" "$data/member"
  sync -f "$data"
}
