# shellcheck shell=sh
# A node's snapshot is what ran there before an upgrade. docs/reference/nodes.md describes its layout.

SNAPSHOTS=$STATE/snapshots
SNAPSHOT_FORMAT=1

snapshot_of() {
  echo "$SNAPSHOTS/$1/node"
}

# keep_files FOLDER copies the files named on standard input to their own paths below the folder.
keep_files() {
  while IFS= read -r file; do
    [ -f "$file" ] || continue
    mkdir -p "$1${file%/*}"
    cp -pL "$file" "$1$file"
    flush "$1$file"
  done
}

# take_snapshot UPGRADE BASELINE
take_snapshot() {
  draft=$(begin_snapshot "$1")
  mkdir "$draft/bin" "$draft/files"
  case $SUPERVISOR in
  systemd)
    keep_runtime "$draft"
    keep_kubelet "$draft"
    ;;
  container)
    keep_runtime "$draft"
    # What runs now is the way back from here on.
    retire_containers "$CONTROL_PLANE_CONTAINERS $NODE_CONTAINERS"
    ;;
  task) kubelet_config_files | keep_files "$draft/files" ;;
  esac
  printf '%s\n' "$2" >"$draft/baseline.json"
  echo $SNAPSHOT_FORMAT >"$draft/format"
  end_snapshot "$1"
}

keep_runtime() {
  keep_program "$(runtime_unit)" "$1"
  "$(runtime_unit)_keep_helpers" "$1"
  { unit_files "$(runtime_unit)" && "$(runtime_unit)_config_files"; } | keep_files "$1/files"
}

keep_kubelet() {
  keep_program kubelet "$1"
  for name in kubeadm kubectl; do
    path=$(program_path $name)
    [ -z "$path" ] || cp -p "$path" "$1/bin/$name"
  done
  { kubelet_config_files && echo "$KUBESPRAY_KUBELET_CONFIG" && unit_files kubelet; } | keep_files "$1/files"
  keep_packages "$1"
}

# keep_program UNIT SNAPSHOT. From the process where there is one: its file on disk may be newer, and untried.
keep_program() {
  pid=$(unit_pid "$1")
  if [ -n "$pid" ]; then cp -pL "/proc/$pid/exe" "$2/bin/$1"; else cp -pL "$(unit_program "$1")" "$2/bin/$1"; fi
}

# adopt_snapshot UPGRADE FROM
adopt_snapshot() {
  cp -al "$(snapshot_of "$2")/." "$(begin_snapshot "$1")"
  end_snapshot "$1"
}

begin_snapshot() {
  rm -rf "$(snapshot_of "$1").new"
  private_folder "$(snapshot_of "$1").new"
  echo "$(snapshot_of "$1").new"
}

end_snapshot() {
  flush "$(snapshot_of "$1").new"
  rm -rf "$(snapshot_of "$1")"
  mv "$(snapshot_of "$1").new" "$(snapshot_of "$1")"
  keep_first_snapshot "$1"
}

read_baseline() {
  [ -d "$(snapshot_of "$1")" ] || return 0
  echo "format=$(sure cat "$(snapshot_of "$1")/format")"
  echo "baseline=$(sure cat "$(snapshot_of "$1")/baseline.json")"
}

prune_snapshots() {
  for snapshot in "$SNAPSHOTS"/*/; do
    [ "$snapshot" = "$SNAPSHOTS/$1/" ] || rm -rf "$snapshot"
  done
}
