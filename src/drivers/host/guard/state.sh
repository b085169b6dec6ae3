# shellcheck shell=dash
# Functions with which other calls check, reassure and disarm the guard.
# needs: host/jobs/launcher.sh host/shell/look.sh

GUARD=belay-guard

guard_is_armed() {
  is_detached $GUARD
}

# Tells the guard that the Temporal worker is alive.
reassure_guard() {
  read_clock
  [ ! -d "$RUN" ] || echo "$CLOCK" >"$RUN/heard"
}

# The guard exits once this file is gone. Killing it could leave its unit loaded forever on cgroup v1.
disarm_guard() {
  rm -f "$RUN/armed"
  while guard_is_armed; do sleep 0.1; done
}
