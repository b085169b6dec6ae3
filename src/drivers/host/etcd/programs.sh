# shellcheck shell=dash
# Keeps and installs etcd's programs.
# needs: host/etcd/etcd.sh host/etcd/host-service.sh host/shell/replace.sh host/systemd/query.sh

# keep_etcd_programs FOLDER. It copies a unit's etcd from the process, since the file on disk may be newer and untried.
keep_etcd_programs() {
  local programs name pid
  programs=$(etcd_folder)
  for name in etcdctl etcdutl; do [ ! -f "$programs/$name" ] || cp -pL "$programs/$name" "$1"; done
  if [ "$(etcd_kind)" = host-service ] && etcd_is_plain; then
    pid=$(unit_pid etcd)
    if [ -n "$pid" ]; then cp -pL "/proc/$pid/exe" "$1/etcd"; else cp -p "$programs/etcd" "$1"; fi
  fi
}

# extract_etcd FOLDER ARCHIVE
extract_etcd() {
  tar -xzf "$2" -C "$1" --no-same-owner --strip-components 1
}

# install_etcd FOLDER
install_etcd() {
  local name
  [ -f "$1/etcd" ] || return 0
  for name in etcdctl etcdutl etcd; do
    [ ! -f "$1/$name" ] || replace_file "$1/$name" "$(dirname "$(etcd_program)")/$name" "$(etcd_program)"
  done
}
