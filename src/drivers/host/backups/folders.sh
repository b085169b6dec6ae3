# shellcheck shell=dash
# Each upgrade has a folder in snapshots/, which docs/reference/nodes.md describes. It holds two backups:
# - node/ is the node backup, which a rollback puts back. The functions here call it the snapshot.
# - origin/ is the pre-upgrade backup, which `belay restore` puts back. No later hop or retry replaces any part of it.
# needs: host/shell/files.sh host/shell/look.sh

SNAPSHOTS=$STATE/snapshots
ORIGIN_FORMAT=1

snapshot_of() {
  echo "$SNAPSHOTS/$1/node"
}

origin_of() {
  echo "$SNAPSHOTS/$1/origin"
}

# begin_snapshot UPGRADE creates an empty draft folder and prints its path. end_snapshot turns it into the node backup.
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

begin_origin() {
  local origin
  origin=$(origin_of "$1")
  private_folder "$origin"
  echo $ORIGIN_FORMAT | write_file "$origin/format"
}

keep_first_snapshot() {
  begin_origin "$1"
  build_once "$(origin_of "$1")/node" link_snapshot "$(snapshot_of "$1")"
}

# link_snapshot TO FROM. It leaves out the journal of the runtime's swap, since a restore does not change the runtime.
link_snapshot() {
  cp -al "$2/." "$1"
  rm -rf "$1/runtime"
}

# adopt_snapshot UPGRADE FROM
adopt_snapshot() {
  cp -al "$(snapshot_of "$2")/." "$(begin_snapshot "$1")"
  end_snapshot "$1"
}

# adopt_origin RESTORE POINT
adopt_origin() {
  link_snapshot "$(begin_snapshot "$1")" "$(origin_of "$2")/node"
  end_snapshot "$1"
}

# mark_point UPGRADE JSON
mark_point() {
  [ -f "$(origin_of "$1")/point.json" ] || printf '%s\n' "$2" | write_file "$(origin_of "$1")/point.json"
}

read_baseline() {
  [ -d "$(snapshot_of "$1")" ] || return 0
  echo "format=$(or_unknown cat "$(snapshot_of "$1")/format")"
  echo "baseline=$(or_unknown cat "$(snapshot_of "$1")/baseline.json")"
}

# inspect_swap UPGRADE
inspect_swap() {
  yes_if isSwapped test -d "$(snapshot_of "$1")/runtime"
}

# prune_snapshots UPGRADE removes the folders of all other upgrades.
prune_snapshots() {
  local snapshot
  for snapshot in "$SNAPSHOTS"/*/; do
    [ "$snapshot" = "$SNAPSHOTS/$1/" ] || rm -rf "$snapshot"
  done
}
