# shellcheck shell=dash
# Where belay may put a file.
# needs: host/shell/look.sh

is_packaged() {
  { have dpkg-query && yes_or_no dpkg-query --search "$1"; } || { have rpm && yes_or_no rpm --query --file "$1"; }
} >/dev/null 2>&1

# first_usable FILE... prints the folder of the first file that no package owns and that is not read-only.
first_usable() {
  local candidate ancestor
  for candidate; do
    ancestor=${candidate%/*}
    while [ -n "$ancestor" ] && [ ! -d "$ancestor" ]; do ancestor=${ancestor%/*}; done
    if [ -w "${ancestor:-/}" ] && ! is_packaged "$candidate"; then
      echo "${candidate%/*}"
      return
    fi
  done
  die "none of these can be written: $*"
}

# Whether replace_file could put a file there.
is_replaceable() {
  local above
  above=${1%/*}
  while [ -n "$above" ] && [ ! -d "$above" ]; do above=${above%/*}; done
  [ -w "${above:-/}" ] && { [ -L "$1" ] || [ ! -e "$1" ] || [ -w "$1" ]; }
}

# read_only_among FILE...
read_only_among() {
  local path
  for path; do is_replaceable "$path" || echo "readOnly=$path"; done
}

# existing_programs PATH...
existing_programs() {
  local path
  for path; do [ ! -x "$path" ] || echo "present=$path"; done
}
