# shellcheck shell=sh
# A look that fails or runs out of time means unknown. These functions keep it from being read as a fact.

# For `unknown`, which no `2>/dev/null` may hide. remote.ts reads it.
exec 6>&2

SILENT=124
UNKNOWN=75
# longer-retry.ts has the same two. The second is what the kubelet gives the control plane's own probes.
FIRST_WAIT=3
LONG_WAIT=15
PROGRAM_WAIT=60
# Set where nobody would ask again, as in the guard.
UNATTENDED=

# unknown REASON ends the whole call, also from inside `$(...)`, a pipeline or a condition. The worker then takes the
# look again, and a job starts again.
unknown() {
  echo "belay-unknown: $*" >&6
  [ -z "$UNATTENDED" ] || return $UNKNOWN
  kill -USR1 $$
  exit $UNKNOWN
}

# ended_unknown STATUS, of a shell.
ended_unknown() {
  [ "$1" -gt 128 ] && [ "$(kill -l "$1" 2>/dev/null)" = USR1 ]
}

# sure COMMAND... is for one that has no reason to fail.
sure() {
  "$@" || unknown "$1 failed with status $?"
}

# holds COMMAND... is for one that says yes with status 0, and no with 1.
holds() {
  "$@" && return
  set -- $? "$1"
  [ "$1" = 1 ] || unknown "$2 failed with status $1"
  return 1
}

# within_wait COMMAND... ends with SILENT after WAIT seconds. BusyBox's timeout has no status of its own.
within_wait() {
  timeout "$WAIT" "$@" 6>&- && return
  set -- $? "$1"
  case $1 in
  124 | 143) return $SILENT ;;
  125 | 137) unknown "$2 was killed, or could not be started" ;;
  *) return "$1" ;;
  esac
}

# bounded COMMAND... is for a program that needs no service, as with --version. A status is the program's own.
bounded() {
  WAIT=$PROGRAM_WAIT
  within_wait "$@" && return
  set -- $? "$1"
  [ "$1" = $SILENT ] || return "$1"
  unknown "$2 did not end within $PROGRAM_WAIT s"
}

# patiently COMMAND... asks a service. The command waits WAIT seconds, and then ends with SILENT. So does this, but only
# after a wait that was long for this node.
patiently() {
  WAIT=$FIRST_WAIT heard=0
  "$@" || heard=$?
  [ $heard = $SILENT ] || return $heard
  slow=$(slowness) || return
  WAIT=$((LONG_WAIT * slow)) heard=0
  "$@" || heard=$?
  [ $heard = $SILENT ] || return $heard
  slower=$(slowness) || return
  [ "$slower" -le $((2 * slow)) ] || unknown 'the node slowed down while belay waited for an answer' || return
  return $SILENT
}

# Prints how many times its usual wait this node gets, from 1 to 4: one more for each 25 ms that it takes to start a
# program. At half a second nothing can be told from a silence.
slowness() {
  read_clock
  began=$CLOCK
  for _ in 1 2 3 4 5 6 7 8 9 10; do uname >/dev/null || unknown 'the node cannot start a program' || return; done
  read_clock
  each_ms=$((CLOCK - began))
  [ $each_ms -lt 500 ] || unknown "the node is too slow to be judged: it takes $each_ms ms to start a program" || return
  echo $((each_ms < 75 ? 1 + each_ms / 25 : 4))
}

inspect_slowness() {
  slow=$(slowness)
  echo "slowness=$slow"
}

# Sets CLOCK to the hundredths of a second since the boot.
read_clock() {
  read -r CLOCK _ </proc/uptime
  CLOCK=$((${CLOCK%.*} * 100 + 1${CLOCK#*.} - 100))
}
