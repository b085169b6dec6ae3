# shellcheck shell=sh
# The guard runs on a node whose kubelet is stopped. If the worker falls silent, it brings the node back.

GUARD=belay-guard

arm_guard() {
  disarm_guard
  save_program "$RUN/guard"
  touch "$RUN/armed"
  launcher detach $GUARD "$RUN/guard" guard "$1"
}

# It leaves by itself: on cgroup v1, systemd can keep the unit of a killed one loaded for good.
disarm_guard() {
  rm -f "$RUN/armed"
  while guard_is_armed; do sleep 0.1; done
}

guard_is_armed() {
  launcher is_detached $GUARD
}

reassure_guard() {
  [ ! -d "$RUN" ] || cat /proc/uptime >"$RUN/heard"
}

# Counts ticks rather than read the clock, which may be set at any time.
guard() {
  silence=0 last=
  until [ $silence -ge $(($1 * 4)) ] && launcher lock 9 node 0; do
    sleep 0.25
    [ -f "$RUN/armed" ] || return 0
    heard=$(cat "$RUN/heard" 2>/dev/null) || heard=
    if [ "$heard" = "$last" ]; then silence=$((silence + 1)); else silence=0 last=$heard; fi
  done

  [ -f "$RUN/armed" ] || return 0
  echo "belay's worker has been silent for $1 s: starting the runtime and the kubelet"
  bring_back
}

# For a visit that has failed, so that its node need not wait for the guard.
revive_kubelet() {
  if [ -f "$RUN/armed" ]; then bring_back; else kubelet_start; fi
  disarm_guard
}

bring_back() {
  # Each in a shell of its own, so that none can keep the kubelet from being started.
  if [ -f "$RUN/installing" ]; then
    read -r installer upgrade files <"$RUN/installing"
    sh "$0" "$installer" "$upgrade" "$files" || sh "$0" "$installer" "$upgrade" snapshot || true
  fi
  start_runtime || true
  if ! runtime_comes_up; then
    echo 'the runtime gives no answer: going back to the one in the snapshot'
    sh "$0" restore_runtime "$(cat "$RUN/owner")" || true
    runtime_comes_up || true
  fi
  kubelet_start
}

runtime_comes_up() {
  for _ in $(seq 60); do
    if runtime_answers; then
      [ "$SUPERVISOR" != container ] || starts_containers || return
      return 0
    fi
    sleep 1
  done
  return 1
}
