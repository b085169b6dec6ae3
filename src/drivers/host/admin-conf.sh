# shellcheck shell=dash
# Reads the administrator's kubeconfig on a control-plane node.
# needs: host/paths.sh host/shell/curl.sh host/shell/look.sh host/shell/output.sh

# admin_field FIELD [SECTION] prints the first value, from that section on. The file may be YAML or JSON.
# shellcheck disable=SC2020 # each of the three becomes a line break
admin_field() {
  first_line "$(or_unknown tr '{},' '\n\n\n' <"$ADMIN_CONF" | sed -n "
    s/[\"'[:cntrl:]]//g; s/ #.*//; s/ *\$//
    /: *[>|]-\{0,1\}\$/{N; s/[>|]-\{0,1\}\n//; s/[[:cntrl:]]//g;}
    /^ *${2:-}/,\$ s/^[ -]*$1: *//p")"
}

# admin_pem FIELD. A kubeconfig has it in base64, or names a file.
admin_pem() {
  local data file
  data=$(admin_field "$1-data")
  if [ -n "$data" ]; then
    echo "$data" | base64 -d
  else
    file=$(admin_field "$1")
    [ -n "$file" ] || die "error: $ADMIN_CONF has no $1"
    (cd "${ADMIN_CONF%/*}" && cat "$file")
  fi
}

# admin_curl OPTION... Keys go through pipes, so that they are in no file and on no command line.
admin_curl() {
  admin_pem client-certificate | { admin_pem client-key | timed_curl "$@" --cert /proc/self/fd/4 --key /proc/self/fd/0; } 4<&0
}

inspect_admin_conf() {
  local key
  key=
  [ ! -f "$ADMIN_CONF" ] || key=$(admin_field client-key-data)$(admin_field client-key)
  yes_if isComplete test -n "$key"
}

read_admin_credentials() {
  local cert key
  cert=$(admin_pem client-certificate)
  key=$(admin_pem client-key)
  echo "$cert" | encoded cert
  echo "$key" | encoded key
}
