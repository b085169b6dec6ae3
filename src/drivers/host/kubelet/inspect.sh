# shellcheck shell=dash
# The running kubelet's version, start and health.
# needs: host/installers/owners.sh host/kubelet/process.sh host/shell/curl.sh host/shell/look.sh host/shell/processes.sh
# needs: host/shell/text.sh host/shell/versions.sh host/supervisors/supervisor.sh host/systemd/query.sh

# Prints nothing for a stopped kubelet.
inspect_kubelet() {
  local pid version port address
  cache_kubelet
  pid=$KUBELET_PID
  version=$(running_version "$pid")
  if has_ended "$pid"; then return; fi
  [ -n "$version" ] || unknown 'the running kubelet did not tell its version'
  echo "version=$version"
  if [ "$SUPERVISOR" = systemd ]; then systemd_kubelet_start_facts; else process_start_facts "$pid"; fi
  if is_stale "$pid"; then echo "replacedBy=$(version_of "$(program_path kubelet)")"; fi

  find_flag "$KUBELET_WORDS" healthz-port
  port=${FLAG:-$(kubelet_setting healthzPort)}
  address=$(kubelet_setting healthzBindAddress)
  case $address in '') address=127.0.0.1 ;; *:*) address="[$address]" ;; esac
  # Port 0 turns healthz off. The proof still checks such a kubelet by its Lease, Node status and probe pod.
  if [ "$port" = 0 ] || url_answers "http://$address:${port:-10248}/healthz"; then echo healthy=yes; else echo healthy=no; fi
}

systemd_kubelet_start_facts() {
  printf instance= && unit_property kubelet InvocationID
  printf startedAt= && unit_started_at kubelet
}

# process_start_facts PID. /proc gives the start time in hundredths of a second since boot.
process_start_facts() {
  local ticks boot
  ticks=$(cut -d ' ' -f 22 "/proc/$1/stat" 2>/dev/null) || has_ended "$1" || unknown "cannot read /proc/$1/stat"
  read -r boot <"$BOOT_ID"
  echo "instance=$boot.$1.${ticks:=0}"
  echo "startedAt=$(($(or_unknown sed -n 's/^btime //p' /proc/stat) + ticks / 100))"
}
