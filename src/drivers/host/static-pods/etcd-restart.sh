# shellcheck shell=dash
# Takes the node's API server out of service while kubeadm restarts its etcd member. With no etcd it would hold every
# request, the kubelet's too, and the kubelet would then take 35 s to start the new member.
# needs: host/paths.sh host/static-pods/restarts.sh

# beside_new_etcd FUNCTION [ARGUMENT...] is beside_new_manifests for a kubeadm that may replace etcd's manifest.
beside_new_etcd() {
  local member
  begin_watching
  if find_static_pod etcd && member=$POD_PID && find_static_pod kube-apiserver && ! has_audit_webhook; then
    { watch_etcd "$member" "$(kubeadms_drafts)" & } 3<"$MANIFESTS/etcd.yaml" 4<"$MANIFESTS/kube-apiserver.yaml"
  fi
  beside_new_manifests "$@"
}

# kubeadm makes such a folder shortly before it replaces the first manifest.
kubeadms_drafts() {
  echo "$KUBERNETES"/tmp/kubeadm-upgraded-manifests*
}

# watch_etcd ETCD_PID DRAFTS, with the two old manifests open as 3 and 4. An API server needs etcd to stop listening, so
# the kubelet is held until it has. The server then lingers, which keeps the kubelet from starting it again too soon.
watch_etcd() {
  while [ -e "$WATCHING" ] && [ "$(kubeadms_drafts)" = "$2" ]; do tick; done
  has_old_manifests || return 0
  trap 'signal_kubelet CONT' EXIT
  trap exit TERM
  signal_kubelet STOP
  for _ in $(seq $((3 * MAX_TICKS_HELD))); do
    has_old_manifests || break
    sleep 0.1
  done
  if cmp -s "$MANIFESTS/etcd.yaml" /proc/self/fd/3; then return; fi
  logged kill -TERM "$POD_PID"
  for _ in $(seq "$MAX_TICKS_HELD"); do
    if has_stopped_listening; then break; fi
    sleep 0.1
  done
  sleep 0.5
  signal_kubelet CONT
  until (find_static_pod etcd && [ "$POD_PID" != "$1" ]); do tick; done
  end_server_after 1
}

has_old_manifests() {
  [ -e "$WATCHING" ] && is_same_file "$MANIFESTS/etcd.yaml" /proc/self/fd/3 && is_same_file "$MANIFESTS/kube-apiserver.yaml" /proc/self/fd/4
}
