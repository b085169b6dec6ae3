# shellcheck shell=dash
# Where a file waits until it is installed.
# needs: host/etcd/host-service.sh host/installers/owners.sh host/runtimes/runtime.sh

# staged_path NAME. Files are staged beside their destination, since /tmp may be noexec, cleaned, or open to others.
staged_path() {
  local destination
  [ -z "$SCRATCH" ] || { echo "$SCRATCH/staged/$1" && return; }
  case $1 in
  kube*) if is_in_image "$1"; then destination=$RUN/$1; else destination=$(program_path "$1"); fi ;;
  etcd) destination=$(etcd_program) ;;
  *) destination=$(runtime_folder)/$1 ;;
  esac
  [ -n "$destination" ] || die "$1 is not installed"
  echo "${destination%/*}/.belay-staged/$1"
}
