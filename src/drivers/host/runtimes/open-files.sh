# shellcheck shell=dash
# Containers inherit their open-files limit from the runtime's unit. containerd 2's unit sets no limit, so they would
# get systemd's default of 1024.
# needs: host/runtimes/monitors.sh host/runtimes/pod-processes.sh host/runtimes/runtime.sh host/systemd/query.sh

# Prints SOFT:HARD, or nothing if no pod runs. It reads a pod's limit, since Go raises the runtime's own soft limit.
pods_open_files() {
  local process name
  { container_processes && monitor_pids; } | while read -r process; do
    read -r name <"/proc/$process/comm" || continue
    case $name in pause | conmon | crio-conmon) sed -n 's/^Max open files *\([0-9]*\) *\([0-9]*\).*/\1:\2/p' "/proc/$process/limits" || true ;; esac
  done 2>/dev/null | sort -n | tail -n 1
}

# keep_open_files SOFT:HARD FOLDER WRITER gives the unit that limit, unless one of its files below the folder sets one.
# WRITER is the function that installs the drop-in, whose name sorts first so that any other overrides it.
keep_open_files() {
  local starter default parts part
  if [ -z "$1" ] || ! has_systemd; then return; fi
  logged systemctl daemon-reload
  starter=$(runtime_unit)
  if [ "$starter" = docker ] && [ "$(unit_property containerd LoadState)" = loaded ]; then starter=containerd; fi
  default=$(ask_systemd show --value --property DefaultLimitNOFILESoft)
  if [ "$default" = infinity ] || [ "${1%:*}" -le "$default" ]; then return; fi
  parts=$(ask_systemd show --value --property FragmentPath,DropInPaths "$starter")
  for part in $parts; do
    case $part in "$2"*) if grep -q '^ *LimitNOFILE *=' "$part"; then return; fi ;; esac
  done
  printf '%s\n' "# Written by belay: containers keep the limit of open files that they had." '[Service]' "LimitNOFILE=$1" >"$RUN/open-files"
  "$3" "$RUN/open-files" "/etc/systemd/system/$starter.service.d/00-belay-open-files.conf"
}
