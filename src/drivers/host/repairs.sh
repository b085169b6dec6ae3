# shellcheck shell=dash
# Edits that repair a node. None of them restarts anything.
# needs: host/backups/folders.sh host/installers/staged-path.sh host/kubelet/unit-files.sh host/runtimes/runtime.sh
# needs: host/shell/fapolicyd.sh host/shell/replace.sh host/supervisors/container.sh host/supervisors/supervisor.sh
# needs: host/supervisors/task.sh

# The job of a repair that turned out to be unnecessary when belay checked the node again.
change_nothing() { :; }

# restore_oci_paths NAME=PATH..., where an empty PATH means the runtime's own folder.
restore_oci_paths() {
  local missing name path other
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

# Reads the configured flags, since the kubelet may be stopped. For systemd, repairs.ts parses the unit's files.
inspect_kubelet_root() {
  case $SUPERVISOR in
  systemd) describe_kubelet_unit ;;
  container) echo "root=$(container_flag kubelet root-dir)" ;;
  task) echo "root=$(system_ctr containers info kubelet | tr -s '", \n' '\n' | sed -n 's/^--root-dir=//p; /^--root-dir$/{n;p;}' | tail -n 1)" ;;
  esac
}

# set_checkpoints_aside UPGRADE ROUND ROOT NAME...
set_checkpoints_aside() {
  local aside round root found name
  aside=$SNAPSHOTS/$1/checkpoints round=$2 root=$3 found=
  shift 3
  private_folder "$aside"
  for name; do
    # An interrupted job may have moved the checkpoint, and the kubelet may have written a valid one since.
    if [ ! -f "$aside/$name.$round" ] && [ -f "$root/$name" ]; then logged mv "$root/$name" "$aside/$name.$round"; fi
    [ ! -f "$aside/$name.$round" ] || found=yes
  done
  [ -n "$found" ] || die "error: the kubelet's root folder $root has no checkpoint named $*"
}
