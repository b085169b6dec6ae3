# shellcheck shell=dash
# Reads values out of text, and starts no process.

unset FLAG

# values_in TEXT PREFIX prints the rest of each line that begins with the prefix.
values_in() {
  local outer_ifs line
  # Loop over the lines, since `${TEXT#*PREFIX}` in dash is slower than starting sed.
  outer_ifs=$IFS IFS=$NL
  set -f
  for line in $1; do
    case $line in "$2"*) printf '%s\n' "${line#"$2"}" ;; esac
  done
  set +f
  IFS=$outer_ifs
}

# find_flag WORDS NAME sets FLAG to the last value of --NAME=VALUE or --NAME VALUE. WORDS has one word on each line.
find_flag() {
  local outer_ifs word_before word
  outer_ifs=$IFS IFS=$NL FLAG='' word_before=''
  set -f
  for word in $1; do
    case $word in "--$2="*) FLAG=${word#*=} ;; esac
    [ "$word_before" != "--$2" ] || FLAG=$word
    word_before=$word
  done
  set +f
  IFS=$outer_ifs
}

flag_in() {
  find_flag "$@"
  [ -z "$FLAG" ] || printf '%s\n' "$FLAG"
}

# yaml_value FILE KEY prints a top-level scalar.
yaml_value() {
  local scalar line
  [ -f "$1" ] || return 0
  scalar=
  while IFS= read -r line || [ -n "$line" ]; do
    case $line in "$2:"* | "$2 "*:*) scalar=${line#*:} ;; esac
  done <"$1"
  scalar=${scalar#"${scalar%%[! ]*}"}
  scalar=${scalar#[\"\']}
  printf '%s\n' "${scalar%%[\"\' #[:cntrl:]]*}"
}
