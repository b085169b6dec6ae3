# shellcheck shell=dash disable=SC2034
# Reads /proc. For a process that has ended these functions print nothing, and any other failure means unknown.
# needs: host/shell/look.sh host/shell/text.sh

BOOT_ID=/proc/sys/kernel/random/boot_id
unset WORDS EXE

has_ended() {
  [ ! -e "/proc/${1:-0}/exe" ]
}

# find_words PID cmdline|environ sets WORDS, with one word on each line.
find_words() {
  WORDS=
  has_ended "$1" || WORDS=$(tr '\0' '\n' <"/proc/$1/$2") || has_ended "$1" || unknown "cannot read /proc/$1/$2"
} 2>/dev/null

read_process() {
  find_words "$@"
  printf '%s\n' "$WORDS"
}

# find_exe PID sets EXE.
find_exe() {
  EXE=
  has_ended "$1" || EXE=$(readlink "/proc/$1/exe") || has_ended "$1" || unknown "cannot read /proc/$1/exe"
}

# flag_of PID NAME
flag_of() {
  find_words "$1" cmdline
  flag_in "$WORDS" "$2"
}

# process_variable PID NAME
process_variable() {
  find_words "$1" environ
  values_in "$WORDS" "$2="
}

# is_stale PID says whether its program has been replaced on disk.
is_stale() {
  find_exe "$1"
  case $EXE in *' (deleted)') ;; *) return 1 ;; esac
}

# pids_named PATTERN. grep returns 2 if a process exits during the search.
pids_named() {
  local comm
  for comm in $(grep -slx "$1" /proc/[0-9]*/comm || [ $? -le 2 ] || unknown 'cannot list the processes'); do
    comm=${comm%/comm}
    echo "${comm#/proc/}"
  done
}

# processes_named PATTERN skips pods' processes: a pod can pick any name, and belay runs the matches' programs as root.
processes_named() {
  local named
  for named in $(pids_named "$1"); do
    # shellcheck disable=SC3067 # dash and BusyBox have it
    if is_same_file "/proc/$named/root" / && [ -O "/proc/$named" ]; then echo "$named"; fi
  done
}

# process_in PID NAME prints the process of that name in a container: its first process, or a child of its entrypoint.
process_in() {
  local named
  [ "${1:-0}" != 0 ] || return 0
  for named in $(pids_named "$2"); do
    if [ "$named" = "$1" ] || grep -qs "^PPid:[[:space:]]*$1\$" "/proc/$named/status"; then echo "$named" && return; fi
  done
}
