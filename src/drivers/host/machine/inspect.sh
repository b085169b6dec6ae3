# shellcheck shell=dash
# Inspects the machine itself: the kubelet's start order, the pods' systemd slices, and reboots.
# needs: host/kubelet/boot.sh host/kubelet/process.sh host/machine/slices.sh host/runtimes/runtime.sh
# needs: host/shell/processes.sh host/systemd/query.sh

inspect_machine() {
  local driver per_qos expected holds_pods slice
  cache_node
  kubelet_outlasts_runtime | sed 's/^/kubeletOutlastsRuntime=/'
  has_systemd || return 0
  driver=$(kubelet_flag cgroup-driver) per_qos=$(kubelet_flag cgroups-per-qos)
  expected=${driver:-$(kubelet_setting cgroupDriver)}${per_qos:-$(kubelet_setting cgroupsPerQOS)}
  # kubepods.slice holds the other slices, which are expected only while it is active.
  holds_pods=
  for slice in $POD_SLICES; do
    case $(ask_systemd show --property LoadState,ActiveState "$slice")$NL in
    *LoadState=masked*) echo "missingSlice=$slice" ;;
    *"ActiveState=active$NL"*) [ "$slice ${expected%true}" != 'kubepods.slice systemd' ] || holds_pods=yes ;;
    *) [ -z "$holds_pods" ] || echo "missingSlice=$slice" ;;
    esac
  done
}

# inspect_boot UPGRADE ROUND
inspect_boot() {
  yes_if isNew test "$(cat "$RUN/jobs/$1/boot.$2" 2>/dev/null || cat "$BOOT_ID")" != "$(cat "$BOOT_ID")"
  echo "kubelet=$(kubelet_at_boot)"
}
