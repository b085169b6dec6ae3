# shellcheck shell=dash
# Stages a machine image, and reboots the node.
# needs: host/backups/folders.sh host/jobs/launcher.sh host/kubelet/config-files.sh host/kubelet/start-order.sh
# needs: host/paths.sh host/runtimes/open-files.sh host/shell/files.sh host/shell/processes.sh host/shell/replace.sh
# needs: host/static-pods/ending.sh

# stage_image UPGRADE target|snapshot COMMAND [NAME=VALUE...]. The command gets none of belay's locks.
stage_image() {
  local config line
  if [ "$2" = target ]; then config=$RUN/jobs/$1/target; else config=$(snapshot_of "$1")/files; fi
  line=$3
  shift 3
  # Check only unit files in /etc, since the new image's unit files cannot be read before it has booted.
  [ ! -w /etc ] || keep_open_files "$(pods_open_files)" /etc/ replace_file
  env "$@" sh -ec "$line" 8>&- 9>&- </dev/null
  [ ! -d "$config" ] || install_kubelet_config "$config"
  sync
}

# reboot_node UPGRADE ROUND. A short delay lets this job write its status first.
reboot_node() {
  local boot_file
  boot_file=$RUN/jobs/$1/boot.$2
  [ -f "$boot_file" ] || write_file "$boot_file" <"$BOOT_ID"
  [ "$(cat "$boot_file")" = "$(cat "$BOOT_ID")" ] || return 0
  order_services
  [ ! -w /etc ] || keep_open_files "$(pods_open_files)" / replace_file
  # systemd kills containers last, when the network is down. Clients and etcd's peers would wait on dead connections.
  if has_systemd && [ -f "$MANIFESTS/kube-apiserver.yaml" ]; then at_shutdown end_control_plane; fi
  reboot_soon
}

# at_shutdown FUNCTION runs it after the kubelet has stopped, and before the network does, or the runtime, which
# writes the pods' logs. If this job has run before, the unit exists already.
at_shutdown() {
  save_program "$RUN/shutdown"
  logged systemd-run --quiet --collect --unit belay-shutdown --remain-after-exit \
    --property Before=kubelet.service --property 'After=network.target containerd.service crio.service docker.service' \
    --property "RequiresMountsFor=$RUN /var/log" --property "ExecStop=/bin/sh $RUN/shutdown $1" /bin/true || true
}
