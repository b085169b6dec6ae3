#!/usr/bin/env bash
# Runs after each start of the kubelet, and leaves it frozen if it is the given version:
# freeze-kubelet.sh PID VERSION
set -euo pipefail
pid=$1 version=$2

# Frozen before it is asked: a kubelet that ran meanwhile might get as far as reporting Ready.
kill -STOP "$pid"
if [[ $("/proc/$pid/exe" --version) != "Kubernetes v$version" ]]; then
  kill -CONT "$pid"
fi
