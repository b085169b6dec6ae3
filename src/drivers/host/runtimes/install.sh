# shellcheck shell=dash
# Installs the target's runtime, or that of the node backup.
# needs: host/backups/folders.sh host/runtimes/containerd-config.sh host/runtimes/control.sh host/runtimes/journal.sh
# needs: host/runtimes/monitors.sh host/runtimes/open-files.sh host/runtimes/packaged-install.sh
# needs: host/runtimes/runtime.sh host/runtimes/teardown.sh host/shell/files.sh host/shell/replace.sh

# install_runtime UPGRADE target|snapshot. The line in $RUN/installing lets the guard finish an interrupted install.
install_runtime() {
  local from to like
  BACKUP=$(snapshot_of "$1")
  echo "install_runtime $1 $2" | write_file "$RUN/installing"
  if [ "$2" = target ]; then
    install_runtime_packages "$1"
    while IFS='|' read -r from to like; do change_file "$from" "$to" "$like"; done <"$RUN/jobs/$1/runtime/files"
  else
    reinstall_runtime_packages
    undo_changes
    logged systemctl daemon-reload
    reinstate_program "$(runtime_unit)" "$(runtime_program)"
    reinstate_program containerd-shim-runc-v2 "$(command -v containerd-shim-runc-v2 || true)"
    [ "$(runtime_unit)" != containerd ] || containerd_reinstate_config "$BACKUP"
  fi
  keep_recorded_open_files
  rm "$RUN/installing"
}

# Keeps the open-files limit that swap_runtime recorded. An older belay recorded none.
keep_recorded_open_files() {
  [ ! -f "$BACKUP/runtime/open-files" ] || keep_open_files "$(cat "$BACKUP/runtime/open-files")" / change_file
}

# reinstate_program NAME PATH restores the program that ran at backup time, if the file on disk differs from it. Someone
# other than belay put that file there, so a copy is kept.
reinstate_program() {
  if [ ! -f "$BACKUP/bin/$1" ] || [ -z "$2" ] || cmp -s "$BACKUP/bin/$1" "$2"; then return; fi
  cp -p "$2" "${BACKUP%/*}/$1.displaced"
  replace_file "$BACKUP/bin/$1" "$2"
}

# containerd_reinstate_config BACKUP runs once the old containerd is back. A pod may have rewritten a drop-in for the
# new containerd. If the old one rejects its configuration, each file changed since the backup is set aside.
containerd_reinstate_config() {
  local refused loaded changed
  refused=0
  containerd_config "$(runtime_program)" >/dev/null || refused=$?
  # Only status 1 means that containerd refuses its configuration.
  [ $refused = 1 ] || return 0
  loaded=$(containerd_config_files)
  printf '%s\n' "$loaded" | while IFS= read -r changed; do
    if [ ! -f "$changed" ] || [ -z "$(find -L "$changed" -newer "$1/format")" ]; then continue; fi
    printf '%s\n' "$changed" | keep_files "${1%/*}/displaced"
    if [ -f "$1/files$changed" ]; then replace_file "$1/files$changed" "$changed"; else logged rm "$changed"; fi
  done
}

# restore_runtime UPGRADE [REQUEST...] goes back to the runtime of the node backup, and first removes the pods that the
# new runtime created. It continues if a pod cannot be removed, since the proof will find that pod.
restore_runtime() {
  local upgrade journal
  upgrade=$1 journal=$(snapshot_of "$1")/runtime
  shift
  if [ ! -d "$journal" ] && runtime_answers; then return; fi
  if [ -f "$journal/recreated" ] || monitors_use "$journal/added"; then remove_pods "$@" || true; fi
  stop_runtime
  [ ! -d "$journal" ] || install_runtime "$upgrade" snapshot
  start_runtime
}

# monitors_use LIST says whether a live shim or conmon runs one of the files in the list.
monitors_use() {
  local monitor
  [ -s "$1" ] && monitor_pids | while read -r monitor; do readlink "/proc/$monitor/exe"; done | grep -qxFf "$1"
}
