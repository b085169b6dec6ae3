# shellcheck shell=sh
# Changes the runtime under a stopped kubelet. What it does is noted in the snapshot first, so that it can be undone.

# swap_runtime UPGRADE target|snapshot|current keep|recreate GUARD_SECONDS [REQUEST...]
# The requests remove every pod sandbox. They are sent only where pods are to be recreated.
swap_runtime() {
  upgrade=$1 files=$2 pods=$3
  # The guard may have started it meanwhile.
  stop_kubelet "$4"
  shift 4
  if [ "$files" = snapshot ]; then
    restore_runtime "$upgrade" "$@"
    return
  fi

  snapshot=$(snapshot_of "$upgrade")
  journal=$snapshot/runtime
  private_folder "$journal"
  touch "$journal/changes"
  [ -s "$journal/open-files" ] || pods_open_files | write_file "$journal/open-files"
  if [ "$pods" = recreate ]; then
    touch "$journal/recreated"
    remove_pods "$@"
  fi
  stop_runtime
  if [ "$files" = current ]; then keep_noted_open_files; else install_runtime "$upgrade" target; fi
  start_runtime
  # A login that has only Docker's socket could neither see this nor mend it.
  if [ "$SUPERVISOR $files" = 'container target' ] && ! runtime_comes_up; then
    runtime_log | sed 's/^line=//' | tail -n 30
    restore_runtime "$upgrade"
    die 'error: the new Docker starts no container, and the old one is back'
  fi
}

# inspect_swap UPGRADE
inspect_swap() {
  yes_if isSwapped test -d "$(snapshot_of "$1")/runtime"
}

# restore_runtime UPGRADE [REQUEST...]. Pods go with the runtime that made them, on the way back too.
# One that will not go does not keep the old runtime away; the proof finds it.
restore_runtime() {
  upgrade=$1 journal=$(snapshot_of "$1")/runtime
  shift
  if [ ! -d "$journal" ] && runtime_answers; then return; fi
  if [ -f "$journal/recreated" ] || monitors_use "$journal/added"; then remove_pods "$@" || true; fi
  stop_runtime
  [ ! -d "$journal" ] || install_runtime "$upgrade" snapshot
  start_runtime
}

# monitors_use LIST: whether a live shim or conmon runs one of these files.
monitors_use() {
  [ -s "$1" ] && "$(runtime_unit)_monitor_pids" | while read -r monitor; do readlink "/proc/$monitor/exe"; done | grep -qxFf "$1"
}

# A runtime that works may need long to leave its store clean. A hung one is not waited for.
stop_runtime() {
  if runtime_answers; then patience=90; else patience=10; fi
  if ! has_systemd; then
    [ -n "$(runtime_task)" ] || die "error: the runtime is the system's own containerd, which only a reboot restarts"
    task_stop "$(runtime_task)" $patience
  elif [ "$(runtime_kind)" = docker ]; then
    docker_stop $patience
  else
    unit_stop "$(runtime_unit)" $patience
  fi
}

start_runtime() {
  if ! has_systemd; then
    task_start "$(runtime_task)"
  elif [ "$(runtime_kind)" = docker ]; then
    [ ! -f "$(hold_of containerd)" ] || unit_start containerd
    docker_start
  else
    unit_start "$(runtime_unit)"
  fi
}

# install_runtime UPGRADE target|snapshot. A note of what is under way lets the guard finish it.
install_runtime() {
  snapshot=$(snapshot_of "$1")
  echo "install_runtime $1 $2" | write_file "$RUN/installing"
  if [ "$2" = target ]; then
    install_runtime_packages "$1"
    while IFS='|' read -r from to like; do change_file "$from" "$to" "$like"; done <"$RUN/jobs/$1/runtime/files"
  else
    reinstall_runtime_packages
    undo_changes
    shown systemctl daemon-reload
    reinstate "$(runtime_unit)" "$(runtime_program)"
    reinstate containerd-shim-runc-v2 "$(command -v containerd-shim-runc-v2 || true)"
    [ "$(runtime_unit)" != containerd ] || containerd_reinstate_config "$snapshot"
  fi
  keep_noted_open_files
  rm "$RUN/installing"
}

# A swap that an earlier belay began has noted none.
keep_noted_open_files() {
  [ ! -f "$snapshot/runtime/open-files" ] || keep_open_files "$(cat "$snapshot/runtime/open-files")" / change_file
}

change_file() {
  cmp -s "$1" "$2" || note_change "$2"
  replace_file "$@"
}

remove_file() {
  note_change "$1"
  shown rm -f "$1"
}

note_change() {
  journal=$snapshot/runtime
  if grep -qxF "$1" "$journal/changes"; then return; fi
  if [ -e "$1" ] || [ -L "$1" ]; then
    mkdir -p "$journal/replaced${1%/*}"
    cp -pP "$1" "$journal/replaced$1"
  else
    echo "$1" >>"$journal/added"
  fi
  echo "$1" >>"$journal/changes"
  flush "$journal"
}

undo_changes() {
  journal=$snapshot/runtime
  while IFS= read -r file; do
    if grep -qsxF "$file" "$journal/added"; then
      rm -f "$file"
      distrust_installed "$file"
    else
      replace_file "$journal/replaced$file" "$file"
    fi
  done <"$journal/changes"
}

# reinstate NAME PATH puts back a program that ran from a file since replaced. That file is the operator's, and is kept.
reinstate() {
  if [ ! -f "$snapshot/bin/$1" ] || [ -z "$2" ] || cmp -s "$snapshot/bin/$1" "$2"; then return; fi
  cp -p "$2" "${snapshot%/*}/$1.displaced"
  replace_file "$snapshot/bin/$1" "$2"
}

remove_pods() {
  if [ "$(runtime_kind)" = docker ]; then docker_stop_pods; elif have curl; then send_requests "$@"; fi
  kill_leftovers
}

# send_requests [REQUEST...]. Each is `METHOD BASE64 SECONDS`; those between two `wait`s are sent together.
send_requests() {
  for request; do
    # shellcheck disable=SC2086 # three words
    if [ "$request" = wait ]; then wait; else cri_request $request >/dev/null & fi
  done
  wait
}

# For a runtime that is hung, or has lost track of its containers. etcd goes last here too.
kill_leftovers() {
  etcd=$(etcd_pid)
  end_processes TERM "${etcd:-0}"
  end_processes TERM 0
  end_processes KILL 0
  "$(runtime_unit)_monitor_pids" | xargs -r kill -KILL 2>/dev/null || true
  [ -n "$(container_processes)" ] || return 0
  echo "error: processes outlive SIGKILL, as on a dead mount: $(container_processes | xargs)" >&2
  return 1
}

# end_processes SIGNAL SPARED_PID gives them 10 s.
end_processes() {
  container_processes | grep -vx "$2" | xargs -r kill "-$1" 2>/dev/null || true
  for _ in $(seq 50); do
    container_processes | grep -qvx "$2" || break
    sleep 0.2
  done
}
