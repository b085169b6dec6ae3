# shellcheck shell=sh disable=SC2034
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
  read_clock
  [ ! -d "$RUN" ] || echo "$CLOCK" >"$RUN/heard"
}

# Counts ticks rather than read the clock, which may be set at any time.
guard() {
  UNATTENDED=yes silence=0 last=
  until [ $silence -ge $(($1 * 4)) ] && launcher lock 9 node 0; do
    sleep 0.25
    [ -f "$RUN/armed" ] || return 0
    heard=
    [ ! -f "$RUN/heard" ] || read -r heard <"$RUN/heard" || true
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

bring_back() (
  UNATTENDED=yes
  # Each in a shell of its own, so that none can keep the kubelet from being started.
  if [ -f "$RUN/installing" ]; then
    read -r installer upgrade files <"$RUN/installing"
    until_known "$installer" "$upgrade" "$files" || until_known "$installer" "$upgrade" snapshot || true
  fi
  start_runtime || true
  came_up=0
  runtime_comes_up || came_up=$?
  if [ $came_up = 1 ]; then
    echo 'the runtime gives no answer: going back to the one in the snapshot'
    until_known restore_runtime "$(cat "$RUN/owner")" || true
    runtime_comes_up || true
  fi
  kubelet_start
)

# until_known FUNCTION [ARGUMENT...] runs it in a shell of its own, and again where a look of its fails.
until_known() {
  for _ in $(seq "$MOST_STARTS"); do
    sh "$0" "$@" && return
    ended_unknown $? || return 1
  done
  return 1
}

# Waits a minute, and longer on a slow node. Status 1 says that it did not, and UNKNOWN that this cannot be told.
runtime_comes_up() {
  read_clock
  waits_since=$CLOCK minutes=1
  until runtime_answers; do
    last_answer=$?
    read_clock
    if [ $((CLOCK - waits_since)) -ge $((minutes * 6000)) ]; then
      due=$(slowness) || return
      [ "$due" -gt "$minutes" ] || return $((last_answer == UNKNOWN ? UNKNOWN : 1))
      minutes=$due
    fi
    sleep 1
  done
  [ "$SUPERVISOR" != container ] || starts_containers || return 1
}
