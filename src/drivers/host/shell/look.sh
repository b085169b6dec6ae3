# shellcheck shell=dash
# A look is a call that only reads the node. One that fails or times out means unknown, and must not be read as a fact.

# `unknown` writes here, so that no `2>/dev/null` hides its message from remote.ts.
exec 6>&2

# The statuses of a command that got no answer in time, and of a look that failed.
SILENT=124
UNKNOWN=75
# In seconds, as in longer-retry.ts. The kubelet gives the control plane's own probes 15 s too.
FIRST_WAIT=3
LONG_WAIT=15
PROGRAM_WAIT=60
# Set where nobody would repeat a failed look, as in the guard. `unknown` then only returns its status.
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

# or_unknown COMMAND... runs a command that has no reason to fail.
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

# within_wait COMMAND... returns SILENT after WAIT seconds. BusyBox's timeout has no status of its own.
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

# with_longer_retry COMMAND... runs a command that asks a service and returns SILENT after WAIT seconds. If it does,
# it runs once more, with a wait that is long for this node.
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

# Prints the factor, from 1 to 4, by which this node's waits are longer: one more for each 25 ms that it takes to
# start a program. From 500 ms on, a slow answer cannot be told from none.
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
