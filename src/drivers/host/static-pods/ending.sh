# shellcheck shell=dash
# Ends the process of a static pod, without the kubelet.
# needs: host/shell/look.sh host/shell/processes.sh host/static-pods/restarts.sh

# The server tells its clients to go elsewhere, and answers the requests that it has taken.
end_api_server() {
  local seconds
  # shellcheck disable=SC2034 # look.sh reads it
  UNATTENDED=yes
  find_static_pod kube-apiserver || return 0
  seconds=$(read_server_metrics | seconds_for_requests "$(date +%s)") || true
  logged kill -TERM "$POD_PID"
  [ -z "$seconds" ] || (end_server_after "$seconds")
  await_end
}

# An etcd member that leads hands over first, and the others then need no election.
end_control_plane() {
  end_api_server
  find_static_pod etcd || return 0
  logged kill -TERM "$POD_PID"
  await_end
}

await_end() {
  holds_within 90 has_ended "$POD_PID" || logged kill -KILL "$POD_PID"
}

# holds_within SECONDS COMMAND...
holds_within() {
  local end
  end=$(($(date +%s) + $1))
  shift
  until "$@"; do
    [ "$(date +%s)" -lt $end ] || return 1
    sleep 0.3
  done
}
