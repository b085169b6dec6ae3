# shellcheck shell=sh

inspect_runtime() {
  pid=$(unit_pid containerd)
  echo "versionOnDisk=$(timeout 10 "$(unit_program containerd)" --version 2>/dev/null)"
  if [ -n "$pid" ] && is_stale "$pid"; then echo stale=yes; else echo stale=no; fi
}

containerd_config() {
  config=$(flag_of "$(unit_pid containerd)" config)
  echo "${config:-/etc/containerd/config.toml}"
}

# containerd 1 calls it sandbox_image, and 2 pinned_images.sandbox.
sandbox_image() {
  timeout 10 "/proc/$(unit_pid containerd)/exe" --config "$(containerd_config)" config dump |
    sed -n "s/^ *sandbox\(_image\)\{0,1\} *= *[\"']\(.*\)[\"']\$/image=\2/p"
}

runtime_files() {
  unit_files containerd
  containerd_config
}

keep_runtime() {
  cp -pL "/proc/$(unit_pid containerd)/exe" "$1/bin/containerd"
}

runtime_start() {
  unit_start containerd
}

runtime_log() {
  unit_log containerd
}

# refresh_runtime UPGRADE target|snapshot. Containers live on: the unit's KillMode spares their shims.
refresh_runtime() {
  snapshot=$(snapshot_of "$1")
  pid=$(unit_pid containerd)
  if [ "$2" = target ]; then
    if [ -n "$pid" ] && ! is_stale "$pid"; then return; fi
    touch "$snapshot/runtime-restarted"
  elif [ -f "$snapshot/runtime-restarted" ]; then
    # The file that failed is the operator's, so it is kept.
    installed=$(readlink -f "$(unit_program containerd)")
    cmp -s "$installed" "$snapshot/bin/containerd" || cp -p "$installed" "${snapshot%/*}/containerd.displaced"
    replace_file "$snapshot/bin/containerd" "$installed"
  elif cri_answers; then
    return
  fi
  unit_restart containerd
}
