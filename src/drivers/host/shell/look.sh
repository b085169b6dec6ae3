# shellcheck shell=dash
# A look is a call that only reads the node. One that fails or times out means unknown, and must not be read as a fact.

# `unknown` writes here, so that no `2>/dev/null` hides its message from remote.ts.
exec 6>&2

# Exit statuses: SILENT for a command that timed out, and UNKNOWN for a look that failed.
SILENT=124
UNKNOWN=75
# Timeouts in seconds, as in longer-retry.ts. 15 s is also the timeout of the control plane's own probes.
FIRST_WAIT=3
LONG_WAIT=15
PROGRAM_WAIT=60
# Set where no Temporal worker would repeat a failed look, as in the guard. `unknown` then returns and does not exit.
UNATTENDED=
unset WAIT CLOCK

# unknown REASON ends the whole call, also from inside `$(...)`, a pipeline or a condition. The Temporal worker then
# repeats the look, and a job starts again.
unknown() {
  echo "belay-unknown: $*" >&6
  [ -z "$UNATTENDED" ] || return $UNKNOWN
  kill -USR1 $$
  exit $UNKNOWN
}

# ended_unknown STATUS says whether `unknown` ended the shell that had this status.
ended_unknown() {
  [ "$1" -gt 128 ] && [ "$(kill -l "$1" 2>/dev/null)" = USR1 ]
}

# or_unknown COMMAND... runs a command that should never fail, and calls `unknown` if it does.
or_unknown() {
  "$@" || unknown "$1 failed with status $?"
}

# yes_or_no COMMAND... runs a command that says yes with status 0 and no with 1. Any other status means unknown.
yes_or_no() {
  "$@" && return
  set -- $? "$1"
  [ "$1" = 1 ] || unknown "$2 failed with status $1"
  return 1
}

# within_wait COMMAND... returns SILENT after WAIT seconds. BusyBox's timeout returns 143 instead of 124.
within_wait() {
  timeout "$WAIT" "$@" 6>&- && return
  set -- $? "$1"
  case $1 in
  124 | 143) return $SILENT ;;
  125 | 137) unknown "$2 was killed, or could not be started" ;;
  *) return "$1" ;;
  esac
}

# bounded COMMAND... runs a program that needs no service, as with --version. If it times out, that means unknown.
bounded() {
  WAIT=$PROGRAM_WAIT
  within_wait "$@" && return
  set -- $? "$1"
  [ "$1" = $SILENT ] || return "$1"
  unknown "$2 did not end within $PROGRAM_WAIT s"
}

# with_longer_retry COMMAND... runs a command that queries a service and returns SILENT after WAIT seconds. After a
# timeout it runs the command once more, with a longer wait that is scaled by the node's slowness.
with_longer_retry() {
  local status slow slower
  WAIT=$FIRST_WAIT status=0
  "$@" || status=$?
  [ $status = $SILENT ] || return $status
  slow=$(slowness) || return
  WAIT=$((LONG_WAIT * slow)) status=0
  "$@" || status=$?
  [ $status = $SILENT ] || return $status
  slower=$(slowness) || return
  [ "$slower" -le $((2 * slow)) ] || unknown 'the node slowed down while belay waited for an answer' || return
  return $SILENT
}

# Prints the factor, from 1 to 4, by which to lengthen timeouts on this node: one more for each 25 ms that starting a
# program takes. At 500 ms or more it reports unknown, since a slow service then looks like a dead one.
slowness() {
  local began each_ms
  read_clock
  began=$CLOCK
  for _ in 1 2 3 4 5 6 7 8 9 10; do uname >/dev/null || unknown 'the node cannot start a program' || return; done
  read_clock
  each_ms=$((CLOCK - began))
  [ $each_ms -lt 500 ] || unknown "the node is too slow to be judged: it takes $each_ms ms to start a program" || return
  echo $((each_ms < 75 ? 1 + each_ms / 25 : 4))
}

inspect_slowness() {
  local slow
  slow=$(slowness)
  echo "slowness=$slow"
}

# Sets CLOCK to the hundredths of a second since the boot.
read_clock() {
  read -r CLOCK _ </proc/uptime
  CLOCK=$((${CLOCK%.*} * 100 + 1${CLOCK#*.} - 100))
}
