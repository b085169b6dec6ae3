# shellcheck shell=dash disable=SC2034
# Every call sends this unit. A unit is a .sh file that defines functions and variables, and names on its `needs` lines
# the other units that it uses. program.ts joins the units of one call, which runs one function as root with `set -eu`.
#
# - A function prints its results as key=value lines.
# - Variables in lower case are local. `local` has a line of its own, since `local x=$(...)` hides a failure.
# - Variables in upper case are shared. One unit declares each: with a value, or with `unset` if a function sets it.
# - No function's name is computed, so that test/drivers/host/units.test.ts can check every call.
# - A node may be overloaded, so looks prefer the shell's own commands, which start no process. `$(...)` starts one
#   too, which is why some functions set a variable and print nothing.

PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/opt/bin
LC_ALL=C
export PATH LC_ALL
umask 022

STATE=/var/lib/belay
RUN=$STATE/run
# The folder of a rehearsal, while one runs.
SCRATCH=
NL='
'

die() {
  echo "$*" >&2
  exit 1
}

have() {
  command -v "$1" >/dev/null
}

has_systemd() {
  [ -d /run/systemd/system ]
}

# logged COMMAND... runs a command that changes the node, and writes it to the job's log for `belay logs`.
logged() {
  [ -z "${IN_JOB:-}" ] || printf '$ %s\n' "$*" >&2
  "$@"
}

private_folder() {
  (umask 077 && mkdir -p "$@")
}

is_same_file() {
  [ "$1" -ef "$2" ]
}

# yes_if KEY COMMAND... prints KEY=yes or KEY=no.
yes_if() {
  local key
  key=$1
  shift
  if "$@"; then echo "$key=yes"; else echo "$key=no"; fi
}

first_line() {
  printf '%s\n' "${1%%"$NL"*}"
}
