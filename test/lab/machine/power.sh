#!/usr/bin/env bash
# A node's power supply: power.sh FOLDER CGROUP OPERATOR_NAMESPACE
# Boots the node, and boots it again when it restarts. Runs in the operator's network namespace.
set -euo pipefail
folder=$1 cgroup=$2
name=$(basename "$folder")

# The kernel reports reboot(2) in a process namespace as a SIGHUP to its init.
rebooted=129

for _ in {1..100}; do
  status=0
  unshare --mount --uts --ipc --pid --kill-child bash "$(dirname "$0")/boot.sh" "$@" || status=$?
  rm -f "$folder/init.pid"
  # A reset is told by a file, because some versions of unshare do not pass on a death by SIGKILL.
  [[ $status == "$rebooted" || -e $folder/reset ]] || exit "$status"
  rm -f "$folder/reset"

  # The next boot must inherit nothing, and the kernel takes its time to reap these.
  ip link delete "$name" 2>/dev/null || true
  for _ in {1..50}; do
    find /sys/fs/cgroup -depth -type d \( -name "$cgroup" -o -path "*/$cgroup/*" \) -delete && break
    sleep 0.1
  done
done
