# shellcheck shell=sh
# Detaches a program from SSH with BusyBox alone, which may have no flock. A process says that it holds a name by
# keeping a deleted file of that name open: its children inherit that, and the kernel ends it with the last of them.

HELD=${STATE%/*}/.belay-held

# hold DESCRIPTOR NAME
hold() {
  ticket=$HELD.$2=$$
  eval "exec $1>\"\$ticket\""
  rm -f "$ticket"
}

# holders NAME prints a process id for each claim.
holders() {
  # shellcheck disable=SC2010 # one process reads every link
  { ls -l /proc/[0-9]*/fd 2>/dev/null || [ $? -le 2 ] || unknown 'cannot list the open files'; } |
    grep -F -e "-> $HELD.$1=" | sed 's/.*=//; s/ .*//' | sort -u
}

# Each shows itself before it looks, so of two that come at once at least one sees the other, and steps back.
setsid_lock() {
  ends=$(($(uptime_seconds) + $3))
  while hold "$1" "$2" && holders "$2" | grep -qvx $$; do
    eval "exec $1>&-"
    [ "$(uptime_seconds)" -lt $ends ] || return 1
    sleep "0.$(tr -dc 1-5 </dev/urandom | head -c 2)"
  done
}

uptime_seconds() {
  cut -d . -f 1 /proc/uptime
}

setsid_detach() (
  # The caller's locks and its SSH session must not live on in it.
  exec 6>&- 7>&- 9>&-
  hold 8 "$1"
  shift
  setsid /bin/sh "$@" </dev/null >/dev/null 2>&1 &
)

setsid_is_detached() {
  [ -n "$(holders "$1")" ]
}

# BusyBox's timeout ends only the first process, and has no status of its own.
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
