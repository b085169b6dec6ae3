# shellcheck shell=dash disable=SC2034
# What kind of host this is.
# needs: distributions/detect.sh host/etcd/etcd.sh host/installers/owners.sh host/runtimes/runtime.sh host/shell/look.sh
# needs: host/shell/processes.sh host/supervisors/container.sh host/supervisors/supervisor.sh host/supervisors/task.sh
# needs: host/systemd/query.sh

facts() {
  local machine_id boot name
  cache_node
  PROGRAM_OWNERS=$(program_owners)
  machine_id=
  [ ! -s /etc/machine-id ] || read -r machine_id </etc/machine-id || [ -n "$machine_id" ]
  echo "machineId=$machine_id"
  read -r boot <"$BOOT_ID"
  echo "bootId=$boot"
  printf machine= && or_unknown uname -m
  echo "runtime=$RUNTIME_KIND"
  printf installer= && installer_kind
  printf supervisor= && supervisor_kind
  printf controlPlane= && control_plane_kind
  printf etcd= && etcd_kind
  yes_if hasControlPlane has_api_server
  yes_if isImmutable is_immutable
  yes_if hasCgroupV2 test -f /sys/fs/cgroup/cgroup.controllers
  for name in $(plain_programs); do echo "program=$name"; done
  for name in $(packaged_programs); do printf '%s\n' "program=$name" "packaged=$name"; done
  distribution_facts
  missing_tools
}

missing_tools() {
  local tool
  if has_systemd; then set -- curl flock gzip systemd-run tar unshare; else set -- awk setsid wget; fi
  for tool in base64 cmp nsenter sha256sum timeout "$@"; do have "$tool" || echo "missing=$tool"; done
  if have curl && ! curl_speaks_http2; then
    # Where the kubelet is a container, belay uses gRPC only for etcd.
    [ "$SUPERVISOR $(etcd_kind)" = 'container none' ] || echo 'missing=a curl that speaks HTTP/2'
  fi
  if [ "$SUPERVISOR $RUNTIME_KIND" = 'systemd docker' ] && [ "$(cri_unit)" = docker ]; then echo missing=cri-dockerd; fi
  if [ "$(or_unknown stat -f -c %T "${STATE%/*}")" = tmpfs ]; then echo "missing=a ${STATE%/*} that outlasts a reboot"; fi
}

curl_speaks_http2() {
  case $(or_unknown curl -q --version) in *HTTP2*) ;; *) return 1 ;; esac
}

supervisor_kind() {
  if has_kubelet; then echo "$SUPERVISOR"; else echo unknown; fi
}

has_kubelet() {
  case $SUPERVISOR in
  systemd) systemd_has_kubelet ;;
  container) container_has_kubelet ;;
  task) task_has_kubelet ;;
  esac
}

systemd_has_kubelet() {
  case $(unit_program kubelet) in */kubelet) ;; *) return 1 ;; esac
}
