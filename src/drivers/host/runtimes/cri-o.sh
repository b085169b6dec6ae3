# shellcheck shell=dash
# CRI-O's configuration.
# needs: host/cri/socket.sh host/shell/curl.sh host/shell/destinations.sh host/shell/look.sh host/shell/output.sh
# needs: host/shell/processes.sh host/systemd/query.sh

crio_drop_ins() {
  local folder
  folder=$(flag_of "$(unit_pid crio)" config-dir)
  echo "${folder:-/etc/crio/crio.conf.d}"
}

crio_config_files() {
  local config folder
  config=$(flag_of "$(unit_pid crio)" config)
  echo "${config:-/etc/crio/crio.conf}"
  folder=$(crio_drop_ins)
  [ ! -d "$folder" ] || find "$folder/" ! -type d
}

# crio_config PROGRAM [FLAG...] prints what this program would load with the running CRI-O's flags and variables.
crio_config() {
  local daemon
  daemon=/proc/$(unit_pid crio)
  crio_version_comment "$1"
  {
    tr '\0' '\n' <"$daemon/environ" 2>/dev/null | grep ^CONTAINER_ || true
    echo "$1"
    tr '\0' '\n' <"$daemon/cmdline" 2>/dev/null | tail -n +2
    shift
    printf '%s\n' "$@" config
  } 2>/dev/null | tr '\n' '\0' | bounded xargs -0 env
}

crio_running_config() {
  crio_version_comment "/proc/$(unit_pid crio)/exe"
  with_longer_retry timed_curl --fail --unix-socket "$(cri_socket)" http://localhost/config
}

# Prints CRI-O's version as a TOML comment, since the meaning of an empty setting depends on the version.
crio_version_comment() {
  bounded "$1" --version 2>/dev/null | sed -n '1s/^/# /p'
}

crio_settings() {
  echo "path=$(crio_drop_ins)/99-belay.conf"
  read_file "$(crio_drop_ins)/99-belay.conf"
}

crio_helpers_folder() {
  local helpers
  helpers=$(first_usable /usr/libexec/crio/conmon /usr/local/libexec/crio/conmon /opt/libexec/crio/conmon)
  echo "folder=$helpers"
}

# dump_crio_config PROGRAM [DRAFT], where the draft takes the place of belay's drop-in.
dump_crio_config() {
  local dump
  if [ $# = 2 ]; then
    rm -rf "$2.d"
    private_folder "$2.d"
    [ ! -d "$(crio_drop_ins)" ] || cp -RL "$(crio_drop_ins)/." "$2.d"
    cp "$2" "$2.d/99-belay.conf"
    set -- "$1" --config-dir "$2.d"
  fi
  dump=$(crio_config "$@")
  echo "$dump" | encoded config
}

# Prints the files that decide how CRI-O finds an image that names no registry, in the order in which it loads them.
describe_crio_files() {
  local pid first file named folder own
  pid=$(unit_pid crio)
  # Print only this key, since the rest may be secret.
  crio_config_files | { read -r first && echo "$first" && sort; } | while IFS= read -r file; do
    [ ! -f "$file" ] || sed -n "s/^[^#]*short_name_mode[\"'[:blank:]]*=[\"'[:blank:]]*\([a-z]*\).*/shortNameMode=\1/p" "$file"
  done
  named=$(flag_of "$pid" registries-conf) folder=$(flag_of "$pid" registries-conf-dir)
  [ -n "$named" ] || named=$(process_variable "$pid" CONTAINER_REGISTRIES_CONF)
  [ -n "$folder" ] || folder=$(process_variable "$pid" CONTAINER_REGISTRIES_CONF_DIR)
  own=/root/.config/containers/registries.conf
  # Root's own file replaces the system's file and drop-ins.
  if [ -z "$named" ] && [ -f $own ]; then
    set -- $own "${folder:-$own.d}"/*.conf
  elif [ -n "$folder" ]; then
    set -- "${named:-/etc/containers/registries.conf}" "$folder"/*.conf
  else
    set -- "${named:-/etc/containers/registries.conf}" /etc/containers/registries.conf.d/*.conf "$own.d"/*.conf
  fi
  for file in "$@" /var/cache/containers/short-name-aliases.conf; do show_file registries "$file"; done
}
