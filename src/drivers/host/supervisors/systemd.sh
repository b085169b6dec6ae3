# shellcheck shell=sh
# systemd runs the kubelet and the runtime.

NOTED=
NOTED_PROPERTIES=MainPID,ExecStart,ExecMainStartTimestamp,InvocationID,FragmentPath,DropInPaths,EnvironmentFiles,After,Restart

# For questions that also have an answer about a unit that does not exist. systemd may be busy with a reload.
ask_systemd() {
  TZ=UTC systemctl "$@" 2>/dev/null || ! has_systemd || { sleep 1 && TZ=UTC systemctl "$@"; } || unknown 'systemd gave no answer'
}

unit_property() {
  case ,$NOTED_PROPERTIES, in *",$2,"*) noted_property "$@" && return ;; esac
  ask_systemd show --value --property "$2" "$1"
}

# noted_property UNIT NAME fails where the unit is not noted.
noted_property() {
  case $NOTED in *"$NL$1 "*) values_in "$NOTED" "$1 $2=" ;; *) return 1 ;; esac
}

# From here on, unit_property, unit_pid and unit_program give this unit as it is now. It sets UNIT_PID and UNIT_PROGRAM.
note_unit() {
  noted_unit=$1 UNIT_PID='' UNIT_PROGRAM=''
  set -- show --all --property $NOTED_PROPERTIES "$1"
  noted=$(TZ=UTC systemctl "$@" 2>/dev/null) || noted=$(ask_systemd "$@")
  outer_ifs=$IFS IFS=$NL
  set -f
  for property in $noted; do
    NOTED="$NOTED$NL$noted_unit $property"
    case $property in
    MainPID=*) UNIT_PID=${property#*=} ;;
    'ExecStart={ path='*) property=${property#*=*=} && UNIT_PROGRAM=${UNIT_PROGRAM:-${property%% ; *}} ;;
    esac
  done
  set +f
  IFS=$outer_ifs
  runs_own_program "$UNIT_PID" || UNIT_PID=
  NOTED="$NOTED$NL$noted_unit Process=$UNIT_PID$NL$noted_unit Program=$UNIT_PROGRAM"
}

unit_is_active() {
  systemctl is-active --quiet "$1" && return
  case $? in 3 | 4) ;; *) ! has_systemd || unknown 'systemd gave no answer' ;; esac
  return 1
}

unit_program() {
  noted_property "$1" Program && return
  set -- "$(unit_property "$1" ExecStart)"
  case $1 in '{ path='*) set -- "${1#*=}" && echo "${1%% ; *}" ;; esac
}

# unit_pid UNIT prints its main process.
unit_pid() {
  noted_property "$1" Process && return
  main=$(unit_property "$1" MainPID)
  if runs_own_program "$main"; then echo "$main"; fi
}

# A unit's process is systemd's launcher at first.
runs_own_program() {
  find_exe "$1"
  case $EXE in '' | */systemd*) return 1 ;; esac
}

unit_files() {
  unit_property "$1" FragmentPath
  unit_property "$1" DropInPaths | tr ' ' '\n'
  unit_property "$1" EnvironmentFiles | sed 's/ (ignore_errors=.*//'
}

# Of its latest start alone, so that no failure that is over is taken for the present one.
unit_log() {
  invocation=$(unit_property "$1" InvocationID)
  if [ -n "$invocation" ]; then set -- "_SYSTEMD_INVOCATION_ID=$invocation"; else set -- --unit "$1"; fi
  journalctl --quiet --no-pager --output cat --lines 200 "$@" | as_log_lines
}

unit_started_at() {
  sure date -u -d "$(unit_property "$1" ExecMainStartTimestamp)" +%s
}

# unit_variable UNIT NAME, of its running process.
unit_variable() {
  process_variable "$(unit_pid "$1")" "$2"
}

# unit_moved_to UNIT FOLDER prints a drop-in that runs the unit's program, and its helpers, from that folder.
unit_moved_to() {
  arguments=$(unit_property "$1" ExecStart | sed -n 's/.* argv\[\]=[^ ]*\([^;]*\) ; .*/\1/p' | sed 's/%/%%/g')
  search=$(unit_variable "$1" PATH)
  printf '%s\n' '# Written by belay, which installed a release beside a file that it may not replace.' '[Service]' \
    ExecStart= "ExecStart=$2/$(basename "$(unit_program "$1")")$arguments" "Environment=PATH=$2:${search:-$PATH}"
}

# unit_stop UNIT SECONDS. After that only the main process is killed: the rest of the unit may be containers.
unit_stop() {
  shown systemctl stop --no-block "$1"
  waited=0
  while :; do
    case $(unit_property "$1" ActiveState) in inactive | failed) return ;; esac
    waited=$((waited + 1))
    if [ $waited = $(($2 * 5)) ]; then shown systemctl kill --kill-who main --signal KILL "$1" || true; fi
    sleep 0.2
  done
}

# Never blocks: a Type=notify unit with no start timeout would keep systemctl waiting forever.
unit_start() {
  # The unit is started either way: the error is in the log, and the proof judges the node.
  load_trust || true
  rm -f "$(hold_of "$1")"
  shown systemctl daemon-reload
  systemctl reset-failed "$1" 2>/dev/null || true
  shown systemctl start --no-block "$1"
}

systemd_has_kubelet() {
  case $(unit_program kubelet) in */kubelet) ;; *) return 1 ;; esac
}

systemd_kubelet_pid() {
  unit_pid kubelet
}

systemd_kubelet_start_facts() {
  printf instance= && unit_property kubelet InvocationID
  printf startedAt= && unit_started_at kubelet
}

systemd_kubelet_stop() {
  shown systemctl stop kubelet
}

hold_of() {
  echo "/run/systemd/system/$1.service.d/belay-hold.conf"
}

# Until unit_start or a reboot, whoever asks for a start gets none, and no error.
unit_hold() {
  hold=$(hold_of "$1")
  mkdir -p "${hold%/*}"
  printf '%s\n' '[Unit]' "ConditionPathExists=!$hold" >"$hold"
  shown systemctl daemon-reload
}

systemd_kubelet_start() {
  unit_start kubelet
}

systemd_kubelet_log() {
  unit_log kubelet
}

systemd_kubelet_outlasts_runtime() {
  case $(unit_property kubelet Restart) in always | on-failure) echo yes && return ;; esac
  if starts_after_runtime; then echo yes; else echo no; fi
}

starts_after_runtime() {
  case " $(unit_property kubelet After) " in *" $(cri_unit).service "*) ;; *) return 1 ;; esac
}

# The name sorts last, so that it overrides the drop-in that turned restarts off.
systemd_order_services() {
  systemctl is-enabled --quiet kubelet || shown systemctl enable kubelet
  if starts_after_runtime && systemctl is-enabled --quiet "$(cri_unit)" &&
    [ "$(unit_property kubelet Restart)" = always ]; then return; fi
  printf '%s\n' '# Written by belay: a kubelet that finds no runtime exits.' \
    '[Unit]' "Wants=$(cri_unit).service" "After=$(cri_unit).service" '[Service]' Restart=always >"$RUN/order"
  replace_file "$RUN/order" /etc/systemd/system/kubelet.service.d/zz-belay-runtime-first.conf
  shown systemctl daemon-reload
}

systemd_kubelet_at_boot() {
  ready=$(unit_property "$(cri_unit)" ActiveEnterTimestampMonotonic)
  started=$(unit_property kubelet ExecMainStartTimestampMonotonic)
  if [ "${ready:-0}" = 0 ] || [ "${started:-0}" = 0 ]; then
    echo not-started
  elif [ "$started" -ge "$ready" ]; then
    echo after-runtime
  else
    echo before-runtime
  fi
}
