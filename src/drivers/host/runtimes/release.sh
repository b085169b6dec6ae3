# shellcheck shell=sh
# What decides where a release's files can go.

# existing_programs PATH...
existing_programs() {
  for path; do [ ! -x "$path" ] || echo "present=$path"; done
}

# Whether replace_file could put a file there.
is_replaceable() {
  above=${1%/*}
  while [ -n "$above" ] && [ ! -d "$above" ]; do above=${above%/*}; done
  [ -w "${above:-/}" ] && { [ -L "$1" ] || [ ! -e "$1" ] || [ -w "$1" ]; }
}

# read_only_among FILE...
read_only_among() {
  for path; do is_replaceable "$path" || echo "readOnly=$path"; done
}

# unit_as_drop_in UNIT prints a drop-in that starts it as it starts now.
unit_as_drop_in() {
  program=$(unit_program "$1")
  drop_in=$(unit_moved_to "$1" "${program%/*}")
  printf '%s\n' "$drop_in" | encoded dropIn
}
