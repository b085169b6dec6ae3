# shellcheck shell=dash
# Changes the version of an etcd that is a unit of systemd or a container of Docker's.
# needs: distributions/containers.sh host/backups/folders.sh host/etcd/etcd.sh host/etcd/programs.sh
# needs: host/installers/staged-path.sh host/shell/fapolicyd.sh host/shell/files.sh host/shell/versions.sh
# needs: host/supervisors/container-control.sh host/systemd/control.sh

unpack_etcd() {
  local archive unpacked
  archive=$(staged_path etcd)
  unpacked=$archive-$(sha256sum <"$archive" | cut -c 1-12)
  build_once "$unpacked" extract_etcd "$archive"
  trust_staged "$unpacked"
  ln -sfn "$unpacked" "$archive-release"
  echo "version=$(version_of "$unpacked/etcd")"
}

# swap_etcd UPGRADE target|snapshot. It installs the programs before the stop, so that no failure leaves etcd stopped.
swap_etcd() {
  if has_etcd_container; then
    swap_etcd_container "$@"
    return
  fi
  begin_origin "$1"
  build_once "$(origin_of "$1")/etcd" keep_etcd_programs
  if [ "$2" = target ]; then install_etcd "$(staged_path etcd)-release"; else install_etcd "$(origin_of "$1")/etcd"; fi
  unit_stop etcd 60
  unit_start etcd
}

# swap_etcd_container UPGRADE target|snapshot. It first removes the old container of an earlier upgrade, to which this
# upgrade must not roll back.
swap_etcd_container() {
  if [ ! -f "$RUN/jobs/$1/etcd-begun" ] && is_component etcd; then remove_old_containers etcd; fi
  write_file "$RUN/jobs/$1/etcd-begun" </dev/null
  install_containers "$1" "$2" etcd
}
