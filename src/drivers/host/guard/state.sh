# shellcheck shell=dash
# What other calls do to the guard.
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

# The guard then exits by itself. It is not killed, since on cgroup v1 systemd can keep a killed unit loaded for good.
disarm_guard() {
  rm -f "$RUN/armed"
  while guard_is_armed; do sleep 0.1; done
}
