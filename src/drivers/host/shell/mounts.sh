# shellcheck shell=dash
# The file systems that folders are on.
# needs: host/shell/look.sh

unset MOUNT

nearest_folder() {
  while [ ! -d "$1/" ]; do
    case $1 in */*) set -- "${1%/*}" ;; *) set -- . ;; esac
  done
  echo "${1:-/}"
}

# find_mount FOLDER sets MOUNT.
find_mount() {
  local usage
  usage=$(df -P "$1/") || unknown "df failed for $1"
  case $usage in *'% '*) MOUNT=${usage#*'% '} ;; *) MOUNT= ;; esac
}

is_noexec() {
  find_mount "$1"
  is_noexec_mount
}

# Whether MOUNT is noexec. The last mount at a path hides the others.
is_noexec_mount() {
  local mounts
  mounts=$(grep -F " $MOUNT " /proc/mounts) || [ $? = 1 ] || unknown 'cannot read /proc/mounts'
  case ${mounts##*"$NL"} in *[\ ,]noexec[\ ,]*) ;; *) return 1 ;; esac
}
