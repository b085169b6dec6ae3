# shellcheck shell=dash
# Starts a component of the copy. Its files come from the root named `node`, which holds the copy of the node's own.
# needs: host/admin.sh host/copy/network.sh host/copy/roots.sh host/installers/staged-path.sh host/paths.sh

# keep_running_program COMPONENT PID
keep_running_program() {
  keep_copy
  private_folder "$SCRATCH/running"
  [ -f "$SCRATCH/running/$1" ] || cp -L "/proc/$2/exe" "$SCRATCH/running/$1"
}

# start_component COMPONENT running|target DATA_FOLDER [HOST_PATH MOUNT_PATH]..., with its command in INPUT.
start_component() {
  local name program
  name=$1 program=$SCRATCH/running/$1
  if [ "$2" = target ]; then program=$(staged_path "$name"); fi
  if [ "$name $2" = 'etcd target' ]; then program=$program-release/etcd; fi
  new_root "$name"
  [ -z "$3" ] || echo "$3" >"$SCRATCH/roots/$name.data"
  shift 3
  copy_into_root "$name" -H /etc/hosts /etc/hosts
  while [ $# != 0 ]; do
    # The upgrade may have renewed a certificate, or written a file.
    if [ -e "$SCRATCH/roots/node$1" ] && is_copied "$1"; then
      copy_into_root "$name" -H "$SCRATCH/roots/node$1" "$2"
    else
      copy_into_root "$name" -H "$1" "$2"
    fi
    if [ ! -e "$SCRATCH/roots/$name$2" ]; then mkdir -p "$(place_in_root "$name" "$2")"; fi
    shift 2
  done
  start_in_root "$name" "$program"
}

# is_copied PATH says whether the root named `node` has all that the node has at this path.
is_copied() {
  local copied
  while IFS= read -r copied; do
    case $1/ in "$copied"/*) return 0 ;; esac
  done <"$SCRATCH/copied"
  return 1
}

# copy_node_files SERVER PATH... makes the root named `node`. Its kubeconfigs name SERVER, in place of any load balancer.
copy_node_files() {
  local server path
  server=$1
  shift
  new_root node
  set -- "$KUBERNETES" "$@" /etc/hosts /etc/passwd /etc/group /etc/os-release
  printf '%s\n' "$@" >"$SCRATCH/copied"
  for path; do copy_into_root node -L "$path" "$path"; done
  sed -i "s|^\\( *server:\\).*|\\1 $server|" "$SCRATCH/roots/node$KUBERNETES"/*.conf
  write_admin_files "$SCRATCH"
}

# Prints the copy's manifests. A file gets a new inode when it is replaced, even with the same content.
read_copied_manifests() {
  local component file
  keep_copy
  for component in $COMPONENTS; do
    file=$SCRATCH/roots/node$MANIFESTS/$component.yaml
    # The upgrade may be moving it just now.
    { stat -L -c "manifest=$component %i.%Y $(base64 -w 0 </dev/fd/3)" /dev/fd/3; } 2>/dev/null 3<"$file" || true
  done
}
