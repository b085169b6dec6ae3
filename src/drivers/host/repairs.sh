# shellcheck shell=sh
# Edits that mend a node. None of them restarts anything.

# restore_oci_paths NAME=PATH..., where an empty path is wherever the runtime would look.
restore_oci_paths() {
  for missing; do
    name=${missing%%=*} path=${missing#*=}
    [ -n "$path" ] || path=$(runtime_folder)/$name
    if [ -x "$path" ]; then continue; fi
    if [ -x "$(staged_path "$name")" ]; then
      replace_file "$(staged_path "$name")" "$path"
      load_trust
      continue
    fi
    other=$(PATH=$PATH:/usr/libexec/crio:/usr/local/libexec/crio:/opt/libexec/crio command -v "$name" || command -v "crio-$name") ||
      die "error: there is no other $name on the node; give --oci-runtime $name@VERSION to have one fetched"
    mkdir -p "${path%/*}"
    ln -sfn "$other" "$path"
  done
}

# systemd may not know of a mask until the reload that comes with the kubelet's start, so the disk is asked too.
is_masked() {
  [ "$(unit_property "$1" LoadState)" = masked ] ||
    [ "$(readlink "/run/systemd/system/$1")" = /dev/null ] ||
    [ "$(readlink "/etc/systemd/system/$1")" = /dev/null ]
}

unmask_slices() {
  for slice in $POD_SLICES; do
    is_masked "$slice" || continue
    shown systemctl unmask --runtime "$slice"
    shown systemctl unmask "$slice"
  done
}

# Where the kubelet's flags are declared, as it may not be running. A unit's files are read by the worker.
inspect_kubelet_root() {
  case $SUPERVISOR in
  systemd) describe_kubelet_unit ;;
  container) echo "root=$(container_flag kubelet root-dir)" ;;
  task) echo "root=$(system_ctr containers info kubelet | tr -s '", \n' '\n' | sed -n 's/^--root-dir=//p; /^--root-dir$/{n;p;}' | tail -n 1)" ;;
  esac
}

# set_checkpoints_aside UPGRADE ROUND ROOT NAME...
set_checkpoints_aside() {
  aside=$SNAPSHOTS/$1/checkpoints round=$2 root=$3 found=
  shift 3
  private_folder "$aside"
  for name; do
    # A job that was interrupted has moved it, and the kubelet may have written a sound one since.
    if [ ! -f "$aside/$name.$round" ] && [ -f "$root/$name" ]; then shown mv "$root/$name" "$aside/$name.$round"; fi
    [ ! -f "$aside/$name.$round" ] || found=yes
  done
  [ -n "$found" ] || die "error: the kubelet's root folder $root has no checkpoint named $*"
}

drafts_folder() {
  private_folder "$RUN/jobs/$1/runtime"
  echo "folder=$RUN/jobs/$1/runtime"
}
