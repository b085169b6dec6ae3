# shellcheck shell=sh

BOOT_ID=/proc/sys/kernel/random/boot_id
POD_SLICES='kubepods.slice kubepods-besteffort.slice kubepods-burstable.slice'

inspect_machine() {
  note_node
  "${SUPERVISOR}_kubelet_outlasts_runtime" | sed 's/^/kubeletOutlastsRuntime=/'
  has_systemd || return 0
  driver=$(kubelet_flag cgroup-driver) per_qos=$(kubelet_flag cgroups-per-qos)
  expected=${driver:-$(kubelet_setting cgroupDriver)}${per_qos:-$(kubelet_setting cgroupsPerQOS)}
  # The first holds the others, which are expected only while it is active.
  holds_pods=
  for slice in $POD_SLICES; do
    case $(ask_systemd show --property LoadState,ActiveState "$slice")$NL in
    *LoadState=masked*) echo "missingSlice=$slice" ;;
    *"ActiveState=active$NL"*) [ "$slice ${expected%true}" != 'kubepods.slice systemd' ] || holds_pods=yes ;;
    *) [ -z "$holds_pods" ] || echo "missingSlice=$slice" ;;
    esac
  done
}

order_services() {
  "${SUPERVISOR}_order_services"
}

# stage_image UPGRADE target|snapshot COMMAND [NAME=VALUE...]. The command gets none of belay's locks.
stage_image() {
  if [ "$2" = target ]; then config=$RUN/jobs/$1/target; else config=$(snapshot_of "$1")/files; fi
  line=$3
  shift 3
  # The new image's unit cannot be read before it has booted.
  [ ! -w /etc ] || keep_open_files "$(pods_open_files)" /etc/ replace_file
  env "$@" sh -ec "$line" 8>&- 9>&- </dev/null
  [ ! -d "$config" ] || install_kubelet_config "$config"
  sync
}

# run_hook BASE64 [NAME=VALUE...]. The script gets none of belay's locks.
run_hook() {
  script=$(echo "$1" | base64 -d)
  shift
  env "$@" sh -ec "$script" 8>&- 9>&- </dev/null
}

# reboot_node UPGRADE ROUND. A short delay lets this job write its status first.
reboot_node() {
  note=$RUN/jobs/$1/boot.$2
  [ -f "$note" ] || write_file "$note" <$BOOT_ID
  [ "$(cat "$note")" = "$(cat $BOOT_ID)" ] || return 0
  order_services
  [ ! -w /etc ] || keep_open_files "$(pods_open_files)" / replace_file
  launcher reboot
}

# inspect_boot UPGRADE ROUND
inspect_boot() {
  yes_if isNew test "$(cat "$RUN/jobs/$1/boot.$2" 2>/dev/null || cat $BOOT_ID)" != "$(cat $BOOT_ID)"
  echo "kubelet=$("${SUPERVISOR}_kubelet_at_boot")"
}
