# shellcheck shell=sh disable=SC2034
# The .sh files of this folder only define functions and names. program.ts joins them into one program, of which each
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

# Writes standard input to a file. A crash leaves the old content or the new, never a part.
write_file() {
  cat >"$1.$$"
  flush "$1.$$"
  mv -f "$1.$$" "$1"
}

# write_input FILE LIKE writes INPUT. The file gets the owner and mode of LIKE, if that exists.
write_input() {
  [ ! -f "$2" ] || cp -p "$2" "$1.$$"
  printf %s "$INPUT" | write_file "$1"
}

# replace_file FROM TO [LIKE]. A rename, which also works on a program that is running.
replace_file() {
  if cmp -s "$1" "$2"; then return; fi
  mkdir -p "${2%/*}"
  rm -f "$2.belay-new"
  cp -pP "$1" "$2.belay-new"
  flush "$2.belay-new"
  label_and_rename "$2.belay-new" "$2" "${3:-}"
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
  [ "$(stat -L -c %d:%i "$1" 2>/dev/null)" = "$(stat -L -c %d:%i "$2")" ]
}

is_packaged() {
  dpkg-query --search "$1" >/dev/null 2>&1 || rpm --query --file "$1" >/dev/null 2>&1
}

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
  echo "$1=$(base64 | tr -d '\n')"
}

yes_if() {
  key=$1
  shift
  if "$@"; then echo "$key=yes"; else echo "$key=no"; fi
}

# flag_of PID NAME prints the last value of --NAME=VALUE or --NAME VALUE.
flag_of() {
  tr '\0' '\n' <"/proc/$1/cmdline" 2>/dev/null | sed -n "s/^--$2=//p; /^--$2\$/{n;p;}" | tail -n 1
}

# process_variable PID NAME
process_variable() {
  tr '\0' '\n' <"/proc/$1/environ" | sed -n "s/^$2=//p"
} 2>/dev/null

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
  curl -q --silent --show-error --globoff --noproxy '*' "$@"
}

# answers URL [CURL_OPTION...]. Certificates are not checked: this only asks the node's own ports whether they are well.
answers() {
  if have curl; then local_curl --fail --insecure --max-time 3 --output /dev/null --url "$@"; else wget -q -Y off -T 3 -O /dev/null "$1"; fi 2>/dev/null
}

# grpc_request URL BASE64 SECONDS [CURL_OPTION...] prints the headers, the message and the trailers.
grpc_request() (
  url=$1 body=$2 seconds=$3
  shift 3
  echo "$body" | base64 -d | local_curl --http2-prior-knowledge --max-time "$seconds" "$@" \
    --header 'content-type: application/grpc' --header 'te: trailers' --data-binary @- --dump-header - --url "$url"
)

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
