# shellcheck shell=dash
# Compares the running runtime with what is on disk.
# needs: host/runtimes/config.sh host/runtimes/monitors.sh host/runtimes/runtime.sh host/shell/look.sh
# needs: host/shell/output.sh host/shell/processes.sh host/shell/versions.sh host/supervisors/task.sh
# needs: host/systemd/query.sh

examine_runtime() {
  local unit pid on_disk config_on_disk started file
  cache_node
  unit=$RUNTIME_UNIT
  pid=$(runtime_pid)
  echo "name=$RUNTIME_KIND"
  [ -z "$pid" ] || { printf processVersion= && running_version "$pid"; }
  if ! has_systemd; then
    examine_runtime_task "$pid"
    return
  fi
  on_disk=$(runtime_program) || on_disk=
  # If the runtime rejects its configuration, the value is empty.
  config_on_disk=$(runtime_config "$on_disk" 2>/dev/null | encoded configOnDisk)
  echo "$config_on_disk"
  if [ -n "$pid" ]; then
    started=$(unit_started_at "$unit")
    runtime_config_files | while IFS= read -r file; do
      if [ -f "$file" ] && [ "$(or_unknown stat -L -c %Y "$file")" -gt "$started" ]; then echo "changedConfig=$file"; fi
    done
    # The running containerd is the program on disk, so reuse the dump above.
    if [ "$unit" = containerd ] && is_same_file "$on_disk" "/proc/$pid/exe"; then
      echo "runningConfig=${config_on_disk#configOnDisk=}"
    else
      runtime_running_config 2>/dev/null | encoded runningConfig
    fi
  fi
  describe_monitors | sort -u | sed 's/^/monitor=/'
}

# examine_runtime_task PID. A LinuxKit task's files are in an image: they cannot change, and only the task sees them.
examine_runtime_task() {
  local config dump key
  config=$(flag_of "$1" config)
  dump=$(look_in_service_mounts "$1" "/proc/$1/exe" ${config:+--config "$config"} config dump 2>/dev/null) || dump=
  for key in runningConfig configOnDisk; do echo "$dump" | encoded $key; done
}
