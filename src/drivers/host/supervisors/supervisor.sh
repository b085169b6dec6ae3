# shellcheck shell=sh
# What runs the kubelet. Each of the other files here gives the functions that are called as ${SUPERVISOR}_NAME.

has_systemd() {
  [ -d /run/systemd/system ]
}

# By what is installed, as it must also tell while the runtime is down. supervisor_kind makes sure.
SUPERVISOR=systemd
if ! has_systemd; then
  SUPERVISOR=task
elif have docker; then
  case $(unit_property kubelet LoadState) in not-found | masked) SUPERVISOR=container ;; esac
fi

supervisor_kind() {
  if "${SUPERVISOR}_has_kubelet"; then echo "$SUPERVISOR"; else echo unknown; fi
}

kubelet_pid() {
  if [ -n "$KUBELET_IS_NOTED" ]; then echo "$KUBELET_PID"; else "${SUPERVISOR}_kubelet_pid"; fi
}

kubelet_stop() {
  "${SUPERVISOR}_kubelet_stop"
}

kubelet_start() {
  "${SUPERVISOR}_kubelet_start"
}

kubelet_log() {
  "${SUPERVISOR}_kubelet_log"
}

# process_in PID NAME prints the process of that name, where a container starts with it or with a script before it.
process_in() {
  [ "${1:-0}" != 0 ] || return 0
  for named in $(pids_named "$2"); do
    if [ "$named" = "$1" ] || grep -qs "^PPid:[[:space:]]*$1\$" "/proc/$named/status"; then echo "$named" && return; fi
  done
}

# process_start_facts PID. The kernel counts from the boot, in hundredths of a second.
process_start_facts() {
  ticks=$(cut -d ' ' -f 22 "/proc/$1/stat" 2>/dev/null) || has_ended "$1" || unknown "cannot read /proc/$1/stat"
  read -r boot <"$BOOT_ID"
  echo "instance=$boot.$1.${ticks:=0}"
  echo "startedAt=$(($(sure sed -n 's/^btime //p' /proc/stat) + ticks / 100))"
}

as_log_lines() {
  tail -n 200 | cut -c 1-2000 | sed 's/^/line=/'
}
