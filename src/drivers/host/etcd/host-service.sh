# shellcheck shell=dash
# etcd as a unit of systemd. Its settings are often variables, in a file such as /etc/etcd.env.
# needs: host/shell/destinations.sh host/shell/look.sh host/systemd/query.sh

etcd_program() {
  readlink -f "$(unit_program etcd)"
}

has_etcd_unit() {
  [ -n "$(unit_program etcd)" ] || return 1
  set -- "$(etcd_unit_setting data-dir)"
  [ -d "$1" ] && [ -n "$(or_unknown ls "$1")" ]
}

# Whether the unit runs etcd itself, from a file that no package owns.
etcd_is_plain() {
  [ "$(head -c 4 "$(etcd_program)" | tail -c 3)" = ELF ] && [ "$(basename "$(etcd_program)")" = etcd ] && ! is_packaged "$(etcd_program)"
}

# Prints etcd's environment from its systemd unit, since the process may be stopped.
etcd_variables() {
  local file
  {
    unit_property etcd Environment | tr ' ' '\n'
    unit_property etcd EnvironmentFiles | sed 's/ (ignore_errors=.*//' | while IFS= read -r file; do [ ! -f "$file" ] || or_unknown cat "$file"; echo; done
  } | tr -d '\r'
}

etcd_variable() {
  etcd_variables | sed -n "s/^ *$1=[\"']\{0,1\}\([^\"' ]*\).*/\1/p" | tail -n 1
}

etcd_unit_setting() (
  value=$(unit_property etcd ExecStart | tr ' ' '\n' | sed -n "s/^--$1=//p; /^--$1\$/{n;p;}" | tail -n 1)
  # shellcheck disable=SC2016 # the unit's own reference to a variable
  case $value in
  '') etcd_variable "ETCD_$(echo "$1" | tr '[:lower:]-' '[:upper:]_')" ;;
  '$'*) etcd_variable "$(echo "$value" | tr -d '${}')" ;;
  *) echo "$value" ;;
  esac
)
