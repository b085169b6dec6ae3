# shellcheck shell=sh
# etcd as a unit of systemd. Kubespray gives it every setting in /etc/etcd.env.

etcd_program() {
  readlink -f "$(unit_program etcd)"
}

has_etcd_unit() {
  [ -n "$(unit_program etcd)" ] || return 1
  set -- "$(etcd_unit_setting data-dir)"
  [ -d "$1" ] && [ -n "$(sure ls "$1")" ]
}

etcd_is_plain() {
  [ "$(head -c 4 "$(etcd_program)" | tail -c 3)" = ELF ] && [ "$(basename "$(etcd_program)")" = etcd ] && ! is_packaged "$(etcd_program)"
}

# From the unit and not its process, which may be stopped.
etcd_variables() {
  {
    unit_property etcd Environment | tr ' ' '\n'
    unit_property etcd EnvironmentFiles | sed 's/ (ignore_errors=.*//' | while IFS= read -r file; do [ ! -f "$file" ] || sure cat "$file"; echo; done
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

inspect_etcd_unit() {
  if has_etcd_container; then inspect_etcd_container && return; fi
  [ -z "$(unit_pid etcd)" ] || echo "instance=$(unit_property etcd InvocationID)"
  yes_if isPlainBinary etcd_is_plain
  yes_if servesV2 test "$(etcd_unit_setting enable-v2)" = true
  { unit_property etcd ExecStart | tr ' ' '\n' && etcd_variables; } |
    sed -n 's/^-\{1,2\}\(experimental-[a-z0-9-]*\).*/experimental=--\1/p; s/^ *\(ETCD_EXPERIMENTAL_[A-Z0-9_]*\)=.*/experimental=\1/p'
  yes_if hasEventsMember unit_is_active etcd-events
}

unpack_etcd() {
  archive=$(staged_path etcd)
  unpacked=$archive-$(sha256sum <"$archive" | cut -c 1-12)
  build_once "$unpacked" extract_etcd "$archive"
  trust_staged "$unpacked"
  ln -sfn "$unpacked" "$archive-release"
  echo "version=$(version_of "$unpacked/etcd")"
}

extract_etcd() {
  tar -xzf "$2" -C "$1" --no-same-owner --strip-components 1
}

# swap_etcd UPGRADE target|snapshot. Programs are renamed into place first, so that nothing can leave it stopped.
swap_etcd() {
  if has_etcd_container; then
    swap_etcd_container "$@"
    return
  fi
  begin_origin "$1"
  build_once "$(origin_of "$1")/etcd" keep_etcd_programs
  if [ "$2" = target ]; then install_etcd "$(staged_path etcd)-release"; else install_etcd "$(origin_of "$1")/etcd"; fi
  unit_stop etcd 60
  unit_start etcd
}

install_etcd() {
  [ -f "$1/etcd" ] || return 0
  for name in etcdctl etcdutl etcd; do
    [ ! -f "$1/$name" ] || replace_file "$1/$name" "$(dirname "$(etcd_program)")/$name" "$(etcd_program)"
  done
}

etcd_log() {
  if has_etcd_container; then container_log etcd; else unit_log etcd; fi
}
