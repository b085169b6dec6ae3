# shellcheck shell=dash
# Prints files and logs as key=value lines.
# needs: host/shell/look.sh

# encoded KEY prints standard input as KEY=BASE64.
encoded() {
  local wrapped
  wrapped=$(base64) || unknown 'base64 failed' || return
  # shellcheck disable=SC2086 # each line is a word
  printf %s "$1=" $wrapped "$NL"
}

read_file() {
  [ ! -f "$1" ] || encoded content <"$1"
}

# show_file KIND PATH [FILTER...] prints KIND=MODIFIED|CONTENT|PATH.
show_file() {
  local kind path stat lines
  [ -f "$2" ] || return 0
  kind=$1 path=$2
  shift 2
  stat=$(stat -L -c '%Y %s' "$path") || unknown "cannot read $path"
  if [ $# = 0 ] && [ "${stat#* }" -le 262144 ]; then
    lines=$(base64 "$path")
  else
    lines=$(or_unknown head -c 262144 "$path" | "${@:-cat}" | base64)
  fi || unknown "cannot read $path"
  # shellcheck disable=SC2086 # each line is a word
  printf %s "$kind=${stat% *}|" $lines "|$path$NL"
}

# A PEM file may hold a private key too, which must stay on the node.
only_certificates() {
  sed -n '/-----BEGIN CERTIFICATE/,/-----END CERTIFICATE/p'
}

as_log_lines() {
  tail -n 200 | cut -c 1-2000 | sed 's/^/line=/'
}
