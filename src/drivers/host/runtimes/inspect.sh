# shellcheck shell=dash
# The runtime's version and log, and the programs that it would run.
# needs: host/runtimes/docker-client.sh host/runtimes/runtime.sh host/shell/look.sh host/shell/processes.sh
# needs: host/shell/versions.sh host/supervisors/supervisor.sh host/supervisors/task-control.sh host/supervisors/task.sh
# needs: host/systemd/query.sh

inspect_runtime() {
  local pid on_disk
  cache_node
  pid=$(runtime_pid)
  echo "name=$RUNTIME_KIND"
  on_disk=$(unit_program "$RUNTIME_UNIT")
  printf versionOnDisk=
  if ! has_systemd || is_same_file "$on_disk" "/proc/${pid:-0}/exe"; then running_version "$pid"; else version_of "$on_disk"; fi
  [ "$SUPERVISOR" != container ] || echo "answer=$(docker_version)"
  yes_if stale is_stale "$pid"
}

runtime_log() {
  if ! has_systemd; then
    task_log "$(runtime_task | grep . || echo containerd)"
  else
    unit_log "$(runtime_unit)"
    [ "$(cri_unit)" = "$(runtime_unit)" ] || unit_log "$(cri_unit)"
  fi
}

# find_programs NAME... prints where the runtime would find each, and its version.
find_programs() {
  local pid search name found
  cache_node
  pid=$(runtime_pid)
  search=$(process_variable "$pid" PATH)
  for name; do
    # shellcheck disable=SC2016 # for that shell
    found=$(look_in_service_mounts "$pid" sh -c 'found=$(PATH=$1 command -v "$2") && [ -x "$found" ] && echo "$found"; :' sh "${search:-$PATH}" "$name") ||
      unknown "cannot look for $name"
    [ -z "$found" ] || found="$found|$(look_in_service_mounts "$pid" "$found" --version 2>/dev/null || true)"
    first_line "program=${found:-|}"
  done
}
