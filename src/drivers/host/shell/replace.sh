# shellcheck shell=dash
# Installs one file.
# needs: host/shell/fapolicyd.sh host/shell/files.sh

# replace_file FROM TO [LIKE] renames a copy into place, which also works on a program that is running.
replace_file() {
  trust_installed "$1" "$2"
  if cmp -s "$1" "$2"; then return; fi
  mkdir -p "${2%/*}"
  rm -f "$2.belay-new"
  cp -pP "$1" "$2.belay-new"
  flush "$2.belay-new"
  label_and_rename "$2.belay-new" "$2" "${3:-}"
  flush_name "$2"
}
