# shellcheck shell=dash
# Removes every pod from the node, while the kubelet is stopped.
# needs: host/cri/cri.sh host/etcd/static-pod.sh host/runtimes/docker-client.sh host/runtimes/monitors.sh
# needs: host/runtimes/pod-processes.sh host/runtimes/runtime.sh

# remove_pods [REQUEST...]
remove_pods() {
  if [ "$(runtime_kind)" = docker ]; then docker_stop_pods; elif have curl; then send_requests "$@"; fi
  kill_leftovers
}

# Stops the pods, which would outlive Docker under live-restore. etcd is stopped last.
docker_stop_pods() {
  local spared
  docker_answers || return 0
  for spared in etcd ''; do
    docker ps --filter label=io.kubernetes.pod.name --format '{{.ID}} {{.Label "io.kubernetes.container.name"}}' |
      awk -v spared="$spared" '$2 != spared { print $1 }' | xargs -r docker stop >/dev/null || true
  done
}

# Kills the pod processes that a hung runtime left, or that the runtime has lost track of. etcd is stopped last.
kill_leftovers() {
  local etcd
  etcd=$(etcd_pid)
  end_processes TERM "${etcd:-0}"
  end_processes TERM 0
  end_processes KILL 0
  monitor_pids | xargs -r kill -KILL 2>/dev/null || true
  [ -n "$(container_processes)" ] || return 0
  echo "error: these processes survived SIGKILL, perhaps on a hung mount: $(container_processes | xargs)" >&2
  return 1
}

# end_processes SIGNAL SPARED_PID signals the pods' processes, and waits up to 10 s for them to end.
end_processes() {
  container_processes | grep -vx "$2" | xargs -r kill "-$1" 2>/dev/null || true
  for _ in $(seq 50); do
    container_processes | grep -qvx "$2" || break
    sleep 0.2
  done
}
