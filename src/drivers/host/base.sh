# shellcheck shell=sh disable=SC2034
# The .sh files of this folder and of ../distributions only define functions and names.
# program.ts joins them into one program, of which each call runs one function, as root, with `set -eu`.
# Results are printed as key=value lines. Looks run on nodes that may
# be struggling, so what they share is written with the shell's own commands, which start no process.
# `$(...)` starts one too, so the functions that are named find_* set a variable instead of printing.

PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/opt/bin
LC_ALL=C
export PATH LC_ALL
umask 022

STATE=/var/lib/belay
RUN=$STATE/run
NL='
'

die() {
  echo "$*" >&2
  exit 1
}

have() {
  command -v "$1" >/dev/null
}

# Runs a command that changes the node. A job's log then has it, for `belay logs`.
shown() {
  [ -z "${IN_JOB:-}" ] || printf '$ %s\n' "$*" >&2
  "$@"
}

private_folder() {
  (umask 077 && mkdir -p "$@")
}

# flush PATH... writes these files, and those in these folders, to the disk, and nothing else: a stuck mount would hang
# a flush of everything, which is what the sync of uutils does without -d.
flush() {
  find "$@" -type f -exec sync -d {} +
}

# A rename is part of its folder. A power cut could else lose it, and keep a later one on another file system.
flush_name() {
  sync -d "${1%/*}/"
}

# Writes standard input to a file. A crash leaves the old content or the new, never a part.
write_file() {
  cat >"$1.$$"
  flush "$1.$$"
  mv -f "$1.$$" "$1"
  flush_name "$1"
}

# write_input FILE LIKE writes INPUT. The file gets the owner and mode of LIKE, if that exists.
write_input() {
  [ ! -f "$2" ] || cp -p "$2" "$1.$$"
  printf %s "$INPUT" | write_file "$1"
}

# replace_file FROM TO [LIKE]. A rename, which also works on a program that is running.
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

# Under SELinux a file takes the label of the one that it replaces. A new one takes that of LIKE, which did its job
# at another path, since the policy may not know the new path; failing that, the policy's.
label_and_rename() {
  if ! have selinuxenabled || ! selinuxenabled || [ -L "$1" ]; then
    shown mv -f "$1" "$2"
  elif [ -e "$2" ] || [ -e "$3" ]; then
    if [ -e "$2" ]; then chcon --reference "$2" "$1"; else chcon --reference "$3" "$1"; fi
    shown mv -f "$1" "$2"
  else
    shown mv -f "$1" "$2"
    restorecon -F "${2%/*}" "$2"
  fi
}

is_same_file() {
  [ "$1" -ef "$2" ]
}

is_packaged() {
  { have dpkg-query && holds dpkg-query --search "$1"; } || { have rpm && holds rpm --query --file "$1"; }
} >/dev/null 2>&1

# first_usable FILE... prints the folder of the first file that belay may write: no package's, and not read-only.
first_usable() {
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

# encoded KEY prints standard input as one line.
encoded() {
  wrapped=$(base64) || unknown 'base64 failed' || return
  # shellcheck disable=SC2086 # each line is a word
  printf %s "$1=" $wrapped "$NL"
}

yes_if() {
  key=$1
  shift
  if "$@"; then echo "$key=yes"; else echo "$key=no"; fi
}

first_line() {
  printf '%s\n' "${1%%"$NL"*}"
}

# values_in TEXT PREFIX prints the rest of each line that begins so.
values_in() {
  # Split into lines, as `${TEXT#*PREFIX}` takes dash longer than starting sed would.
  outer_ifs=$IFS IFS=$NL
  set -f
  for text_line in $1; do
    case $text_line in "$2"*) printf '%s\n' "${text_line#"$2"}" ;; esac
  done
  set +f
  IFS=$outer_ifs
}

# find_flag WORDS NAME sets FLAG to the last value of --NAME=VALUE or --NAME VALUE, where each word has a line.
find_flag() {
  outer_ifs=$IFS IFS=$NL FLAG='' word_before=''
  set -f
  for flag_word in $1; do
    case $flag_word in "--$2="*) FLAG=${flag_word#*=} ;; esac
    [ "$word_before" != "--$2" ] || FLAG=$flag_word
    word_before=$flag_word
  done
  set +f
  IFS=$outer_ifs
}

flag_in() {
  find_flag "$@"
  [ -z "$FLAG" ] || printf '%s\n' "$FLAG"
}

# yaml_value FILE KEY, for a top-level scalar.
yaml_value() {
  [ -f "$1" ] || return 0
  scalar=
  while IFS= read -r yaml_line || [ -n "$yaml_line" ]; do
    case $yaml_line in "$2:"* | "$2 "*:*) scalar=${yaml_line#*:} ;; esac
  done <"$1"
  scalar=${scalar#"${scalar%%[! ]*}"}
  scalar=${scalar#[\"\']}
  printf '%s\n' "${scalar%%[\"\' #[:cntrl:]]*}"
}

# build_once FOLDER FUNCTION [ARGUMENT...] gives the function an empty folder as its first argument, and keeps it if whole.
build_once() (
  built=$1 builder=$2
  shift 2
  [ ! -d "$built" ] || return 0
  rm -rf "$built.new"
  private_folder "$built.new"
  "$builder" "$built.new" "$@"
  flush "$built.new"
  mv "$built.new" "$built"
)
