# shellcheck shell=dash
# Shortens the restarts of the control plane's static pods. The kubelet still makes each restart, so if a watcher here
# fails or finds no pod, that restart only takes longer. docs/reference/steps.md gives the reasons.
# needs: host/admin-conf.sh host/paths.sh host/shell/look.sh host/shell/processes.sh

POD_LOGS=/var/log/pods
# This file exists while the watched function runs. After that, the watchers have this many ticks left.
WATCHING=$RUN/watching
TICKS_LEFT=150
MAX_TICKS_HELD=50
unset POD_PID POD_UID POD_LOG_FOLDERS

# beside_new_manifests FUNCTION [ARGUMENT...] runs a function that replaces manifests of the control plane.
beside_new_manifests() {
  local component
  begin_watching
  for component in $COMPONENTS; do
    show_manifest "$component"
    if [ -f "$MANIFESTS/$component.yaml" ] && find_static_pod "$component"; then
      { watch_manifest "$component" & } 3<"$MANIFESTS/$component.yaml"
    fi
  done
  run_watched "$@"
}

# beside_new_kubelet FUNCTION [ARGUMENT...] runs a function that starts a kubelet of another minor.
beside_new_kubelet() {
  local component leaders etcd_pid
  begin_watching
  leaders='' etcd_pid=''
  for component in kube-controller-manager kube-scheduler; do
    if find_static_pod $component; then leaders="$leaders $POD_PID"; fi
  done
  if find_static_pod etcd; then etcd_pid=$POD_PID; fi
  if find_static_pod kube-apiserver; then watch_kubelet "$leaders" "$etcd_pid" & fi
  run_watched "$@"
}

begin_watching() {
  # shellcheck disable=SC2034 # look.sh reads it
  UNATTENDED=yes
  : >"$WATCHING"
  # An earlier run of this job may have been killed while it held the kubelet.
  signal_kubelet CONT
}

run_watched() {
  local status
  status=0
  sh "$0" "$@" || status=$?
  rm -f "$WATCHING"
  wait
  signal_kubelet CONT
  return $status
}

# watch_manifest COMPONENT, with its old manifest open as 3. The kubelet tries a new pod while the old one is ending,
# and then only after 10 to 15 s. It tries again at once if the manifest leaves and comes back.
watch_manifest() {
  local manifest seconds cgroup pod
  manifest=$MANIFESTS/$1.yaml seconds=
  pod=$(echo "$POD_LOGS"/kube-system_*_"$POD_UID" | cut -d _ -f 2)
  [ "$1" != kube-apiserver ] || seconds=$(read_server_metrics | seconds_for_requests "$(date +%s)") || true
  cgroup=$(find /sys/fs/cgroup -maxdepth 6 -type d -name "*pod$POD_UID*" -print -quit 2>/dev/null) || true
  while [ -e "$WATCHING" ] && is_same_file "$manifest" /proc/self/fd/3; do tick; done
  if is_same_file "$manifest" /proc/self/fd/3; then return; fi
  # The server may have been restarted since, with etcd.
  [ -z "$seconds" ] || (find_static_pod "$1" && end_server_after "$seconds") || true
  # The kubelet removes the pod's cgroup as the last step of ending it.
  while [ -d "$cgroup" ]; do tick; done
  if [ -z "$cgroup" ] || cmp -s "$manifest" /proc/self/fd/3; then return 0; fi
  if ! has_successor "$1"; then
    trap '' TERM
    mv "$manifest" "$MANIFESTS/.belay-$1"
    show_manifest "$1"
  fi
  case $1 in
  etcd | kube-apiserver) drop_mirror_pod "$pod" ;;
  kube-controller-manager) release_lease "$1" ;;
  esac
}

# drop_mirror_pod NAME. kubeadm waits for the new pod's mirror pod. The kubelet could not write that while the API server
# was down, and tries again up to 20 s later, or as soon as the old one is deleted.
drop_mirror_pod() {
  local path mirror
  path=/api/v1/namespaces/kube-system/pods/$1
  until mirror=$(ask_own_server "$path"); do
    [ -e "$WATCHING" ] || return 0
    sleep 0.5
  done
  case $mirror in *"$POD_UID"*) logged ask_own_server "$path?gracePeriodSeconds=0" --output /dev/null --request DELETE || true ;; esac
}

# release_lease COMPONENT, whose pod has ended. The controller manager keeps its Lease when it stops, so no controller
# would run for 15 s. A live holder renews every 2 s, which changes the resourceVersion, and the API then refuses this.
release_lease() {
  local path lease version
  path=/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/$1
  lease=$(ask_own_server "$path") || return 0
  echo "$lease" | tr -d ' ' | grep -qF "\"holderIdentity\":\"$(uname -n)_" || return 0
  version=$(echo "$lease" | sed -n 's/.*"resourceVersion": *"\([0-9]*\)".*/\1/p')
  sleep 2.5
  logged ask_own_server "$path" --output /dev/null --request PATCH --header 'Content-Type: application/merge-patch+json' \
    --data "{\"metadata\":{\"resourceVersion\":\"${version:-1}\"},\"spec\":{\"holderIdentity\":\"\"}}" || true
}

# show_manifest COMPONENT also finishes what a power cut has interrupted. The kubelet ignores names that start with a dot.
show_manifest() {
  [ -f "$MANIFESTS/.belay-$1" ] || return 0
  mv -n "$MANIFESTS/.belay-$1" "$MANIFESTS/$1.yaml" || [ -f "$MANIFESTS/$1.yaml" ]
  rm -f "$MANIFESTS/.belay-$1"
}

# watch_kubelet LEADER_PIDS ETCD_PID. A kubelet of another minor gives static pods new UIDs, and starts them beside the
# old ones. They would find their ports taken, and wait 10 s or more. So once it begins, hold it until the old ones end.
# shellcheck disable=SC2086 # several words
watch_kubelet() {
  local pid
  until has_successor kube-apiserver; do tick; done
  trap 'signal_kubelet CONT' EXIT
  trap exit TERM
  signal_kubelet STOP
  # The scheduler gives up its Lease, for which it needs the API server.
  [ -z "$1" ] || logged kill -TERM $1 || true
  sleep 0.1
  # A second SIGTERM would end it at once.
  has_stopped_listening || logged kill -TERM "$POD_PID"
  end_server_after 0.8
  # etcd stops quickly only with no API server connected.
  has_ended "$2" || logged kill -TERM "$2"
  for _ in $(seq $MAX_TICKS_HELD); do
    for pid in $1 $2; do has_ended "$pid" || { sleep 0.1 && continue 2; }; done
    break
  done
}

signal_kubelet() {
  local pid
  for pid in $(processes_named kubelet); do logged kill "-$1" "$pid" || true; done
}

# end_server_after SECONDS. After SIGTERM an API server stops listening, and then waits for its watches until it is
# killed. One with an audit webhook is left alone, as it may still have events to send.
end_server_after() {
  if has_audit_webhook; then return; fi
  until has_ended "$POD_PID" || has_stopped_listening; do tick; done
  sleep "$1"
  has_ended "$POD_PID" || logged kill -KILL "$POD_PID"
}

has_audit_webhook() {
  [ -n "$(flag_of "$POD_PID" audit-webhook-config-file)" ]
}

# seconds_for_requests NOW reads an API server's metrics, and prints how long its requests in flight need to finish: the
# time that leaves 0.01 requests unanswered on average. It prints nothing if that is unknown, or near the kubelet's 30 s.
seconds_for_requests() {
  awk -v now="$1" '
    /^process_start_time_seconds / { age = now - $2 }
    /^apiserver_request_duration_seconds_bucket/ && !/verb="(WATCH|CONNECT)"|subresource="(log|proxy)"/ {
      bound = $0; sub(/.*le="/, "", bound); sub(/".*/, "", bound); within[bound] += $NF
    }
    END {
      if (age <= 0 || !within["+Inf"]) exit
      for (at = split("1 1.25 1.5 2 3 4 5 6 8 10 15 20 30 45 60", bounds); at > 1; at--) {
        overtime += (within["+Inf"] - within[bounds[at - 1]]) * (bounds[at] - bounds[at - 1])
        if (overtime / age > 0.01) break
      }
      if (bounds[at] + 0 <= 20) print bounds[at]
    }'
}

# ask_own_server PATH [CURL_OPTION...]
ask_own_server() {
  local path address port
  path=$1 address=$(manifest_flag kube-apiserver bind-address) port=$(manifest_flag kube-apiserver secure-port)
  shift
  case $address in '' | 0.0.0.0 | ::) address=127.0.0.1 ;; *:*) address=[$address] ;; esac
  # shellcheck disable=SC2034 # curl.sh reads it
  WAIT=$FIRST_WAIT
  admin_curl --fail --insecure "$@" --url "https://$address:${port:-6443}$path" 2>/dev/null
}

read_server_metrics() {
  # Half an answer would have too few slow requests.
  set -- "$(ask_own_server /metrics && echo whole)"
  case $1 in *whole) printf '%s\n' "$1" ;; esac
}

has_stopped_listening() {
  # shellcheck disable=SC2012 # the kubelet chooses these names
  grep -qs 'Stopped listening on' "$(ls -t "$POD_LOGS"/kube-system_*_"$POD_UID"/*/*.log | head -n 1)"
}

# find_static_pod COMPONENT sets POD_PID, POD_UID and POD_LOG_FOLDERS. It fails unless there is exactly one such pod.
find_static_pod() {
  local pid uid
  POD_PID=
  for pid in $(pids_named "$(printf %.15s "$1")"); do
    # Only a static pod's UID has 32 digits in a row.
    uid=$(sed -n 's/.*pod\([0-9a-f]\{32\}\)[./].*/\1/p' "/proc/$pid/cgroup" 2>/dev/null | head -n 1)
    case $(log_folders_of "$1") in *"_$uid/"*) ;; *) continue ;; esac
    [ -z "$POD_PID" ] || return 1
    POD_PID=$pid POD_UID=$uid
  done
  [ -n "$POD_PID" ] || return 1
  POD_LOG_FOLDERS=$(log_folders_of "$1")
}

log_folders_of() {
  echo "$POD_LOGS/kube-system_$1"-*/
}

# has_successor COMPONENT. The kubelet makes a pod's log folder just before its sandbox.
has_successor() {
  local folder
  for folder in "$POD_LOGS/kube-system_$1"-*/; do
    case $POD_LOG_FOLDERS in *"$folder"*) ;; *) [ ! -d "$folder" ] || return 0 ;; esac
  done
  return 1
}

# Waits a moment, or ends the watcher.
tick() {
  [ -e "$WATCHING" ] || [ $((TICKS_LEFT -= 1)) -gt 0 ] || exit 0
  sleep 0.1
}
