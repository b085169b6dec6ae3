# shellcheck shell=dash
# Stops and starts the runtime.
# needs: distributions/containers.sh host/cri/cri.sh host/runtimes/docker-client.sh host/runtimes/runtime.sh
# needs: host/shell/look.sh host/supervisors/supervisor.sh host/supervisors/task-control.sh host/supervisors/task.sh
# needs: host/systemd/control.sh host/systemd/query.sh

runtime_answers() {
  if [ "$SUPERVISOR" = container ]; then docker_answers; else cri_answers; fi
}

# A working runtime may need long to close its store cleanly. A hung one gets little time.
stop_runtime() {
  local seconds
  if runtime_answers; then seconds=90; else seconds=10; fi
  if ! has_systemd; then
    [ -n "$(runtime_task)" ] || die "error: the runtime is the system's own containerd, which only a reboot restarts"
    task_stop "$(runtime_task)" $seconds
  elif [ "$(runtime_kind)" = docker ]; then
    docker_stop $seconds
  else
    unit_stop "$(runtime_unit)" $seconds
  fi
}

start_runtime() {
  if ! has_systemd; then
    task_start "$(runtime_task)"
  elif [ "$(runtime_kind)" = docker ]; then
    [ ! -f "$(hold_drop_in containerd)" ] || unit_start containerd
    docker_start
  else
    unit_start "$(runtime_unit)"
  fi
}

# Waits a minute for an answer, and longer on a slow node. Returns 1 if none came, and UNKNOWN if the look failed.
runtime_comes_up() {
  local waits_since minutes last_answer due
  read_clock
  waits_since=$CLOCK minutes=1
  until runtime_answers; do
    last_answer=$?
    read_clock
    if [ $((CLOCK - waits_since)) -ge $((minutes * 6000)) ]; then
      due=$(slowness) || return
      [ "$due" -gt "$minutes" ] || return $((last_answer == UNKNOWN ? UNKNOWN : 1))
      minutes=$due
    fi
    sleep 1
  done
  [ "$SUPERVISOR" != container ] || starts_containers || return 1
}

# docker_units tac|cat prints Docker's units. Each socket comes before its service, or a request would start the service.
docker_units() {
  local service
  printf '%s\n' docker "$(cri_unit)" | uniq | "$1" | while read -r service; do
    [ "$(unit_property "$service.socket" LoadState)" != loaded ] || echo "$service.socket"
    echo "$service"
  done
}

docker_stop() {
  local part
  for part in $(docker_units tac); do unit_stop "$part" "$1"; done
}

docker_start() {
  local part
  for part in $(docker_units cat); do unit_start "$part"; done
}
