# shellcheck shell=dash
# Changes the runtime while the kubelet is stopped.
# needs: host/backups/folders.sh host/guard/guard.sh host/runtimes/control.sh host/runtimes/inspect.sh
# needs: host/runtimes/install.sh host/runtimes/journal.sh host/runtimes/open-files.sh host/runtimes/teardown.sh
# needs: host/shell/files.sh host/supervisors/supervisor.sh

# swap_runtime UPGRADE target|snapshot|current keep|recreate GUARD_SECONDS [REQUEST...]
# The requests remove every pod sandbox. They are sent only where pods are to be recreated.
swap_runtime() {
  local upgrade files pods journal
  upgrade=$1 files=$2 pods=$3
  # The guard may have started the kubelet meanwhile.
  stop_kubelet "$4"
  shift 4
  if [ "$files" = snapshot ]; then
    restore_runtime "$upgrade" "$@"
    return
  fi

  BACKUP=$(snapshot_of "$upgrade")
  journal=$BACKUP/runtime
  private_folder "$journal"
  touch "$journal/changes"
  [ -s "$journal/open-files" ] || pods_open_files | write_file "$journal/open-files"
  if [ "$pods" = recreate ]; then
    touch "$journal/recreated"
    remove_pods "$@"
  fi
  stop_runtime
  if [ "$files" = current ]; then keep_recorded_open_files; else install_runtime "$upgrade" target; fi
  start_runtime
  # Roll back within this job: an SSH user whose only way to root is Docker could not repair a broken Docker.
  if [ "$SUPERVISOR $files" = 'container target' ] && ! runtime_comes_up; then
    runtime_log | sed 's/^line=//' | tail -n 30
    restore_runtime "$upgrade"
    die 'error: the new Docker starts no container, and the old one is back'
  fi
}
