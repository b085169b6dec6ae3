# shellcheck shell=sh
# The guard runs on a node whose kubelet is stopped. If the worker falls silent, it brings the node back.

GUARD=belay-guard

arm_guard() {
  disarm_guard
  save_program "$RUN/guard"
  detach $GUARD "$RUN/guard" guard "$1"
}

disarm_guard() {
  end_detached $GUARD
}

guard_is_armed() {
  is_detached $GUARD
}

reassure_guard() {
  [ ! -d "$RUN" ] || cat /proc/uptime >"$RUN/heard"
}

# Counts seconds rather than read the clock, which may be set at any time.
guard() {
  silence=0 last=
  while [ $silence -lt "$1" ]; do
    sleep 1
    heard=$(cat "$RUN/heard" 2>/dev/null) || heard=
    if [ "$heard" = "$last" ]; then silence=$((silence + 1)); else silence=0 last=$heard; fi
  done

  echo "belay's worker has been silent for $1 s: starting the runtime and the kubelet"
  exec 9>>"$LOCK"
  flock --wait 600 9 || die 'a change is still running'
  if [ -f "$RUN/installing" ]; then
    read -r upgrade files <"$RUN/installing"
    install_files "$upgrade" "$files"
  fi
  runtime_start
  for _ in $(seq 60); do
    cri_answers && break
    sleep 1
  done
  kubelet_start
}
