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

# set_checkpoints_aside UPGRADE NAME...
set_checkpoints_aside() {
  aside=$SNAPSHOTS/$1/checkpoints
  shift
  private_folder "$aside"
  for name; do
    [ ! -f "/var/lib/kubelet/$name" ] || mv "/var/lib/kubelet/$name" "$aside/$name.$(date +%s)"
  done
}

drafts_folder() {
  private_folder "$RUN/jobs/$1/runtime"
  echo "folder=$RUN/jobs/$1/runtime"
}
