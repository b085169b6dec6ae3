# shellcheck shell=dash
# containerd's configuration: a root file, and the files that it imports.
# needs: host/shell/destinations.sh host/shell/look.sh host/shell/output.sh host/systemd/query.sh

# Prints the root file's path as containerd's command line gives it, since relative imports start there. If containerd
# is stopped, the command line comes from its unit.
containerd_config_path() (
  pid=$(unit_pid containerd) words=
  if [ -n "$pid" ]; then
    IFS='
' words=$(tr '\0' '\n' <"/proc/$pid/cmdline") || unknown 'containerd ended while belay looked at it'
  elif has_systemd; then
    words=$(unit_property containerd ExecStart) words=${words#*argv\[\]=} words=${words%% ; *}
  fi
  set -f
  config=/etc/containerd/config.toml before=
  for word in $words; do
    case $before in -c | -config | --config) config=$word ;; esac
    case $word in -c=* | -config=* | --config=*) config=${word#*=} ;; esac
    before=$word
  done
  # Flatcar's unit gives the path in an environment variable.
  case $config in \$*)
    name=${config#\$} name=${name#\{} name=${name%\}} config=/etc/containerd/config.toml
    for word in $(unit_property containerd Environment); do
      case $word in "$name="*) config=${word#*=} ;; esac
    done
    ;;
  esac
  echo "$config"
)

containerd_config_files() {
  local config
  config=$(containerd_config_path)
  if [ -L "$config" ]; then readlink -m "$config"; else echo "$config"; fi
  containerd_imported_files "$config"
}

# containerd_imported_files ROOT prints the imported files in the order in which containerd loads them.
containerd_imported_files() (
  root=$1 seen=
  IFS='
'
  while [ $# != 0 ]; do
    file=$1
    shift
    case $file in */./* | */../*) if cd "${file%/*}/" 2>/dev/null; then file=${PWD%/}/${file##*/}; fi ;; esac
    case $seen in *"|$file|"*) continue ;; esac
    [ -z "$seen" ] || printf '%s\n' "$file"
    seen="$seen|$root||$file|"
    [ -f "$file" ] || continue
    set -f
    for entry in $(imports_in "$file"); do
      case $entry in /*) ;; *) entry=${file%/*}/$entry ;; esac
      # containerd treats an import as a glob only if it has a `*`, and Go's `*` matches a leading dot.
      case ${entry##*/} in \**) hidden=${entry%/*}/.${entry##*/} ;; *) hidden= ;; esac
      case $entry in
      *\**)
        set +f
        for match in $hidden $entry; do [ ! -f "$match" ] || set -- "$@" "$match"; done
        ;;
      *) set -- "$@" "$entry" ;;
      esac
    done
  done
)

# imports_in FILE prints the file's `imports`. It parses the file itself, since broken imports must be listed too.
imports_in() {
  local inside line mark
  inside=
  while read -r line || [ -n "$line" ]; do
    if [ -z "$inside" ]; then
      # Strip a byte order mark and indentation.
      line=${line#"${line%%[[:graph:]]*}"}
      case $line in
      \[*) return ;;
      [Ii]mports=* | [Ii]mports[[:blank:]]* | [\"\'][Ii]mports[\"\']*) inside=yes line=${line#*=} ;;
      *) continue ;;
      esac
    fi
    while :; do
      line=${line#"${line%%[]#\"\']*}"}
      case $line in
      \]*) return ;;
      [\"\']*) mark=${line%"${line#?}"} line=${line#?} ;;
      *) break ;;
      esac
      printf '%s\n' "${line%%"$mark"*}"
      line=${line#*"$mark"}
    done
  done <"$1"
}

# containerd_config PROGRAM [FILE] prints the effective configuration that this containerd loads from the file.
containerd_config() {
  local config verb
  config=${2:-$(containerd_config_path)}
  # In early 2.0 releases, `dump` does not convert an old file's plugins. `migrate` does, and writes no file either.
  case $(bounded "$1" --version) in *' 2.0.'* | *' v2.0.'*) verb=migrate ;; *) verb=dump ;; esac
  if [ -f "$config" ]; then bounded "$1" --config "$config" config $verb; else bounded "$1" config default; fi
}

# It reads the file on disk. containerd records each container's OCI runtime, so a later edit affects no running one.
containerd_running_config() {
  containerd_config "/proc/$(unit_pid containerd)/exe"
}

containerd_settings() {
  local config path
  config=$(containerd_config_path)
  path=$(readlink -m "$config")
  echo "given=$config"
  echo "path=$path"
  yes_if isReplaceable is_replaceable "$path"
  containerd_imported_files "$config" | sed 's/^/imported=/'
  read_file "$path"
}

dump_containerd_config() {
  local dump
  dump=$(containerd_config "$@")
  echo "$dump" | encoded config
}

# Prints only the configuration's version and whether it is read-only, since the file may hold passwords.
describe_containerd_files() {
  local config
  config=$(containerd_config_path)
  [ -f "$config" ] || return 0
  sed -n '/^[[:space:]]*\[/q; s/^[^#[:alnum:]_]*version[^=[:alnum:]_]*=[[:space:]]*\([0-9][0-9]*\).*/configVersion=\1/p' "$config"
  [ ! -L "$config" ] || config=$(readlink -m "$config")
  is_replaceable "$config" || echo "readOnlyConfig=$config"
}
