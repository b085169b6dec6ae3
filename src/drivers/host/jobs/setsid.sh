# shellcheck shell=dash
# Detaches a program from SSH with BusyBox alone, which may have no flock. launcher.sh describes the setsid_ functions.
# A lock or a job is marked by a name. A process holds the name by keeping a deleted file of that name open. Its
# children inherit the file, and the kernel closes it when the last of them ends.
# needs: host/shell/look.sh

HELD=${STATE%/*}/.belay-held

# hold_name DESCRIPTOR NAME
hold_name() {
  local ticket
  ticket=$HELD.$2=$$
  eval "exec $1>\"\$ticket\""
  rm -f "$ticket"
}

# holders_of NAME prints the id of each process that took the name.
holders_of() {
  # shellcheck disable=SC2010 # one process reads every link
  { ls -l /proc/[0-9]*/fd 2>/dev/null || [ $? -le 2 ] || unknown 'cannot list the open files'; } |
    grep -F -e "-> $HELD.$1=" | sed 's/.*=//; s/ .*//' | sort -u
}

# A process takes the name before it checks for other holders, so if two race, at least one backs off.
setsid_lock() {
  local ends
  ends=$(($(uptime_seconds) + $3))
  while hold_name "$1" "$2" && holders_of "$2" | grep -qvx $$; do
    eval "exec $1>&-"
    [ "$(uptime_seconds)" -lt $ends ] || return 1
    sleep "0.$(tr -dc 1-5 </dev/urandom | head -c 2)"
  done
}

uptime_seconds() {
  cut -d . -f 1 /proc/uptime
}

setsid_detach() (
  # The detached program must not keep the caller's locks or its SSH session open.
  exec 6>&- 7>&- 9>&-
  hold_name 8 "$1"
  shift
  setsid /bin/sh "$@" </dev/null >/dev/null 2>&1 &
)

setsid_is_detached() {
  [ -n "$(holders_of "$1")" ]
}

# BusyBox's timeout kills only the first process and has no exit status for a timeout, so this replaces it.
setsid_within() (
  ticks=$(($1 * 5)) status=0
  shift
  setsid "$@" &
  while kill -0 $! 2>/dev/null; do
    sleep 0.2
    ticks=$((ticks - 1))
    case $ticks in 0) kill -TERM -$! || true ;; -50) kill -KILL -$! || true ;; esac
  done
  wait $! || status=$?
  if [ $ticks -gt 0 ] || [ $status = 0 ]; then return $status; fi
  kill -KILL -$! 2>/dev/null || true
  return 124
)

setsid_reboot() {
  setsid_detach reboot -c 'sleep 2; reboot'
}
