# shellcheck shell=dash
# Asks systemd about its units.
# needs: host/shell/look.sh host/shell/output.sh host/shell/processes.sh host/shell/text.sh

CACHED_UNITS=
CACHED_PROPERTIES=MainPID,ExecStart,ExecMainStartTimestamp,InvocationID,FragmentPath,DropInPaths,EnvironmentFiles,After,Restart
unset UNIT_PID UNIT_PROGRAM

# Runs a systemctl query that succeeds even for a missing unit. It retries once, as systemd may be reloading.
ask_systemd() {
  TZ=UTC systemctl "$@" 2>/dev/null || ! has_systemd || { sleep 1 && TZ=UTC systemctl "$@"; } || unknown 'systemd gave no answer'
}

unit_property() {
  case ,$CACHED_PROPERTIES, in *",$2,"*) cached_property "$@" && return ;; esac
  ask_systemd show --value --property "$2" "$1"
}

# cached_property UNIT NAME fails if the unit is not cached.
cached_property() {
  case $CACHED_UNITS in *"$NL$1 "*) values_in "$CACHED_UNITS" "$1 $2=" ;; *) return 1 ;; esac
}

# cache_unit UNIT asks systemd once for unit_property, unit_pid and unit_program. It sets UNIT_PID and UNIT_PROGRAM.
cache_unit() {
  local unit properties outer_ifs property
  unit=$1 UNIT_PID='' UNIT_PROGRAM=''
  set -- show --all --property $CACHED_PROPERTIES "$1"
  properties=$(TZ=UTC systemctl "$@" 2>/dev/null) || properties=$(ask_systemd "$@")
  outer_ifs=$IFS IFS=$NL
  set -f
  for property in $properties; do
    CACHED_UNITS="$CACHED_UNITS$NL$unit $property"
    case $property in
    MainPID=*) UNIT_PID=${property#*=} ;;
    'ExecStart={ path='*) property=${property#*=*=} && UNIT_PROGRAM=${UNIT_PROGRAM:-${property%% ; *}} ;;
    esac
  done
  set +f
  IFS=$outer_ifs
  runs_own_program "$UNIT_PID" || UNIT_PID=
  CACHED_UNITS="$CACHED_UNITS$NL$unit Process=$UNIT_PID$NL$unit Program=$UNIT_PROGRAM"
}

unit_is_active() {
  systemctl is-active --quiet "$1" && return
  case $? in 3 | 4) ;; *) ! has_systemd || unknown 'systemd gave no answer' ;; esac
  return 1
}

unit_program() {
  cached_property "$1" Program && return
  set -- "$(unit_property "$1" ExecStart)"
  case $1 in '{ path='*) set -- "${1#*=}" && echo "${1%% ; *}" ;; esac
}

# unit_pid UNIT prints its main process.
unit_pid() {
  local main
  cached_property "$1" Process && return
  main=$(unit_property "$1" MainPID)
  if runs_own_program "$main"; then echo "$main"; fi
}

# runs_own_program PID is false while the process still runs systemd's launcher, before the unit's program starts.
runs_own_program() {
  find_exe "$1"
  case $EXE in '' | */systemd*) return 1 ;; esac
}

unit_files() {
  unit_property "$1" FragmentPath
  unit_property "$1" DropInPaths | tr ' ' '\n'
  unit_property "$1" EnvironmentFiles | sed 's/ (ignore_errors=.*//'
}

# unit_log UNIT prints the log of its latest start only, so that an old failure is not taken for the present one.
unit_log() {
  local invocation lines
  invocation=$(unit_property "$1" InvocationID)
  if [ -z "$invocation" ]; then
    journal_lines --unit "$1"
    return
  fi
  lines=$(journal_lines "_SYSTEMD_INVOCATION_ID=$invocation")
  # A unit that fails before its program runs prints nothing, so only systemd's messages about it say why.
  if [ -n "$lines" ]; then printf '%s\n' "$lines"; else journal_lines --priority notice "INVOCATION_ID=$invocation"; fi
}

journal_lines() {
  journalctl --quiet --no-pager --output cat --lines 200 "$@" | as_log_lines
}

unit_started_at() {
  or_unknown date -u -d "$(unit_property "$1" ExecMainStartTimestamp)" +%s
}
