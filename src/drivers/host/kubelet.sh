# shellcheck shell=sh disable=SC2034

KUBELET_IS_NOTED=

# For a look: from here on, the kubelet's unit, process and flags are as they are now.
note_kubelet() {
  [ -z "$KUBELET_IS_NOTED" ] || return 0
  [ "$SUPERVISOR" != container ] || note_docker
  if [ "$SUPERVISOR" = systemd ]; then
    note_unit kubelet
    KUBELET_PID=$UNIT_PID
  else
    KUBELET_PID=$(kubelet_pid)
  fi
  find_words "$KUBELET_PID" cmdline
  KUBELET_WORDS=$WORDS KUBELET_IS_NOTED=yes
}

kubelet_flag() {
  if [ -n "$KUBELET_IS_NOTED" ]; then flag_in "$KUBELET_WORDS" "$1"; else flag_of "$(kubelet_pid)" "$1"; fi
}

kubelet_setting() {
  if [ "$SUPERVISOR" != systemd ]; then
    yaml_value "/proc/$(kubelet_pid)/root$(kubelet_flag config)" "$1"
  elif is_kubespray; then
    yaml_value "$KUBESPRAY_KUBELET_CONFIG" "$1"
  else
    yaml_value "$KUBELET_CONFIG" "$1"
  fi
}

declared_kubelet_flags() {
  [ "$SUPERVISOR" != task ] || system_ctr containers info kubelet 2>/dev/null || true
  if is_kubespray; then set -- "$KUBESPRAY_KUBELET_FLAGS"; else set -- "$KUBELET_FLAGS"; fi
  [ ! -f "$1" ] || while read -r declared || [ -n "$declared" ]; do printf '%s\n' "$declared"; done <"$1"
}

inspect_kubelet() {
  note_kubelet
  pid=$KUBELET_PID
  version=$(running_version "$pid")
  if has_ended "$pid"; then return; fi
  [ -n "$version" ] || unknown 'the running kubelet did not tell its version'
  echo "version=$version"
  "${SUPERVISOR}_kubelet_start_facts" "$pid"
  if is_stale "$pid"; then echo "replacedBy=$(version_of "$(program_path kubelet)")"; fi

  find_flag "$KUBELET_WORDS" healthz-port
  port=${FLAG:-$(kubelet_setting healthzPort)}
  address=$(kubelet_setting healthzBindAddress)
  case $address in '') address=127.0.0.1 ;; *:*) address="[$address]" ;; esac
  # Port 0 turns the check off. The lease, the status and the canaries still speak for such a kubelet.
  if [ "$port" = 0 ] || answers "http://$address:${port:-10248}/healthz"; then echo healthy=yes; else echo healthy=no; fi
}

# stop_kubelet GUARD_SECONDS
stop_kubelet() {
  arm_guard "$1"
  kubelet_stop
}

# start_kubelet UPGRADE target|snapshot|current
start_kubelet() {
  # The guard may have started it meanwhile.
  kubelet_stop
  [ "$2" = current ] || install_files "$1" "$2"
  kubelet_start
  disarm_guard
}

# install_files UPGRADE target|snapshot. A note of what is under way lets the guard finish it.
install_files() {
  echo "install_files $1 $2" | write_file "$RUN/installing"
  if [ "$SUPERVISOR" = container ]; then
    install_containers "$1" "$2" "$NODE_CONTAINERS"
  elif [ "$2" = target ]; then
    install_staged_packages
    install_staged_programs
    install_kubelet_config "$RUN/jobs/$1/target"
  else
    install_packages_of "$(snapshot_of "$1")"
    install_programs_from "$(snapshot_of "$1")/bin"
    install_kubelet_config "$(snapshot_of "$1")/files"
  fi
  rm -rf "$RUN/installing" "$RUN/before-kubeadm"
}
