# shellcheck shell=dash
# Turns an etcd snapshot into a seed: the data folder with which a restored member starts.
# needs: host/backups/folders.sh host/etcd/etcd.sh host/etcd/programs.sh host/paths.sh host/shell/destinations.sh
# needs: host/shell/fapolicyd.sh host/shell/files.sh host/shell/look.sh host/shell/replace.sh

# seeds_of POINT prints the folder for seeds. It reads the backup's manifests, since the live ones may be broken.
seeds_of() (
  if [ -d "$(origin_of "$1")/control-plane" ]; then MANIFESTS=$(origin_of "$1")/control-plane$MANIFESTS; fi
  [ -z "$(etcd_setting wal-dir)" ] || die 'error: belay cannot restore an etcd that has a wal-dir of its own'
  [ -d "$(etcd_setting data-dir)" ] || die "error: cannot find etcd's data folder"
  echo "$(etcd_setting data-dir)/.belay-staged"
)

# inspect_seed RESTORE POINT
inspect_seed() {
  local seeds
  seeds=$(seeds_of "$2")
  private_folder "$seeds"
  echo "folder=$seeds"
  yes_if ready test -d "$seeds/$1"
}

# runnable_copy PROGRAM prints the path of a copy that may be run, since /var may be noexec.
runnable_copy() {
  local tools
  tools=$(first_usable /usr/local/bin/etcdutl.belay /opt/bin/etcdutl.belay)/.belay-staged
  private_folder "$tools"
  cp -f "$1" "$tools/restorer"
  trust_staged "$tools/restorer"
  echo "$tools/restorer"
}

# kept_tools POINT
kept_tools() {
  local kept client output
  kept=$(origin_of "$1")/etcd
  echo "uploads=$RUN"
  yes_if hasEtcdutl test -f "$kept/etcdutl"
  if [ -f "$kept/etcdutl" ] || [ ! -f "$kept/etcdctl" ]; then return; fi
  client=$(runnable_copy "$kept/etcdctl")
  export ETCDCTL_API=3
  output=$(bounded "$client" version)
  echo "etcdctl=$output" | head -n 1
}

# keep_restorer POINT ARCHIVE SHA256. A release before 3.5 has only etcdctl.
keep_restorer() {
  local name
  [ "$(sha256sum <"$2" | cut -d ' ' -f 1)" = "$3" ] || die "error: etcd's release failed its checksum on the node"
  private_folder "$2.files"
  extract_etcd "$2.files" "$2"
  if [ -f "$2.files/etcdutl" ]; then name=etcdutl; else name=etcdctl; fi
  replace_file "$2.files/$name" "$(origin_of "$1")/etcd/$name"
  rm -rf "$2" "$2.files"
}

# seed_member RESTORE POINT FILE NAME PEER_URLS CLUSTER. A new cluster token keeps members with old data from joining.
seed_member() {
  local seeds kept restorer help bump
  seeds=$(seeds_of "$2") kept=$(origin_of "$2")/etcd
  if [ -f "$kept/etcdutl" ]; then restorer=$(runnable_copy "$kept/etcdutl"); else restorer=$(runnable_copy "$kept/etcdctl"); fi
  export ETCDCTL_API=3
  # Watch clients remember revisions newer than the snapshot. Bumping the revision makes them all list again.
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
