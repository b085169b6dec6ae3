# shellcheck shell=sh disable=SC2034
# The .sh files of this folder only define functions. program.ts joins them into one program, of which each
# call runs one function, as root, with `set -eu`. Results are printed as key=value lines.

PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/opt/bin
LC_ALL=C
export PATH LC_ALL
umask 022

STATE=/var/lib/belay
RUN=$STATE/run

die() {
  echo "$*" >&2
  exit 1
}

have() {
  command -v "$1" >/dev/null
}

private_folder() {
  (umask 077 && mkdir -p "$@")
}

# Writes standard input to a file. A crash leaves the old content or the new, never a part.
write_file() {
  cat >"$1.$$"
  sync "$1.$$"
  mv -f "$1.$$" "$1"
}

# replace_file FROM TO. A rename, which also works on a program that is running.
replace_file() {
  if cmp -s "$1" "$2"; then return; fi
  cp -p "$1" "$2.belay-new"
  sync "$2.belay-new"
  mv -f "$2.belay-new" "$2"
}

# flag_of PID NAME prints the last value of --NAME=VALUE or --NAME VALUE.
flag_of() {
  tr '\0' '\n' <"/proc/$1/cmdline" 2>/dev/null | sed -n "s/^--$2=//p; /^--$2\$/{n;p;}" | tail -n 1
}

# yaml_value FILE KEY, for a top-level scalar.
yaml_value() {
  sed -n "s/^$2 *: *[\"']\{0,1\}\([^\"' #]*\).*/\1/p" "$1" 2>/dev/null | tr -d '\r' | tail -n 1
}

# Asks the running process, whose file may have been replaced since.
running_version() {
  timeout 10 "/proc/$1/exe" --version 2>/dev/null | head -n 1
}

is_stale() {
  case $(readlink "/proc/$1/exe") in *' (deleted)') ;; *) return 1 ;; esac
}

local_curl() {
  curl -q --silent --show-error --noproxy '*' "$@"
}

# Certificates are not checked: this asks the node's own ports whether they are well, and sends nothing.
answers() {
  local_curl --fail --insecure --max-time 3 --output /dev/null "$1" 2>/dev/null
}
