# shellcheck shell=sh
# What /proc says of a process. One that has ended prints nothing, and any other failure means unknown.

# remote.ts sets it to lines of `FILE_IDENTITY VERSION`, from earlier calls.
KNOWN_VERSIONS=

has_ended() {
  [ ! -e "/proc/${1:-0}/exe" ]
}

# find_words PID cmdline|environ sets WORDS, each on a line.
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

is_stale() {
  find_exe "$1"
  case $EXE in *' (deleted)') ;; *) return 1 ;; esac
}

# pids_named PATTERN. grep ends with 2 where a process ends meanwhile.
pids_named() {
  for comm in $(grep -slx "$1" /proc/[0-9]*/comm || [ $? -le 2 ] || unknown 'cannot list the processes'); do
    comm=${comm%/comm}
    echo "${comm#/proc/}"
  done
}

# Asks the running process, whose file may have been replaced since. Starting a large program is the dearest part of a
# look, so each file is asked once. It prints an empty line where there is no answer.
running_version() {
  identity=$(stat -L -c %d:%i:%s:%Z "/proc/${1:-0}/exe" 2>/dev/null) || has_ended "$1" || unknown 'stat failed' || return
  [ -n "$identity" ] || { echo && return; }
  case $NL$KNOWN_VERSIONS in *"$NL$identity "*) values_in "$KNOWN_VERSIONS" "$identity " && return ;; esac
  said=$(version_of "/proc/$1/exe")
  [ -z "$said" ] || [ -n "${IN_JOB:-}" ] || echo "belay-version: $identity $said" >&6
  echo "$said"
}

# version_of FILE prints an empty line where it does not run.
version_of() {
  first_line "$(bounded "$1" --version 2>/dev/null)"
}
