# shellcheck shell=sh

# Kubernetes' runc shims: not Docker's, nor those of gVisor or Kata, which have versions of their own.
containerd_monitor_pids() {
  for shim in $(processes_named containerd-shim); do
    find_words "$shim" cmdline
    # shellcheck disable=SC2153 # find_words sets it
    words=$WORDS$NL
    case ${words%%"$NL"*} in *containerd-shim | *containerd-shim-runc-v[12]) ;; *) continue ;; esac
    case $words in *"-namespace${NL}k8s.io$NL"*) echo "$shim" ;; esac
  done
}

# Prints VERSION|OCI RUNTIME|ITS ROOT for each pod. A shim's folder is its bundle.
containerd_monitors() {
  kinds=
  for shim in $(containerd_monitor_pids); do
    oci=
    # The file has no line end, and is empty or missing for the default.
    { read -r oci <"/proc/$shim/cwd/runtime"; } 2>/dev/null || [ -d "/proc/$shim/cwd/" ] || continue
    oci=${oci:-runc} is_seen=
    # Each kind is asked for its version once.
    for kind in $kinds; do
      # shellcheck disable=SC3013 # dash and BusyBox have it
      if [ "${kind#*:}" = "$oci" ] && [ "/proc/${kind%%:*}/exe" -ef "/proc/$shim/exe" ]; then is_seen=yes; fi
    done
    [ -z "$is_seen" ] || continue
    # One that has ended since is no shim of an unknown version.
    said=$(bounded "/proc/$shim/exe" -v 2>/dev/null) || [ -d "/proc/$shim/cwd/" ] || continue
    kinds="$kinds $shim:$oci"
    said=${said#*Version:}
    echo "${said%%[[:cntrl:]]*}|$oci|"
  done
}

# A daemon that is older than its file needs its old shim too.
containerd_keep_helpers() {
  shim=$(containerd_monitor_pids | head -n 1)
  if [ -n "$shim" ] && is_stale "$(unit_pid containerd)" && is_stale "$shim"; then
    cp -pL "/proc/$shim/exe" "$1/bin/containerd-shim-runc-v2"
  fi
}

# try_containerd PROGRAM CONFIG starts it where it can change nothing: no device, no network, no writable file but
# its log. That is a file, as SELinux may refuse to hand SSH's pipes to a unit.
try_containerd() {
  trial=$RUN/trial.$$
  private_folder "$trial"
  save_program "$trial/program"
  ended=0
  systemd-run --quiet --wait --collect --unit "belay-trial.$$.service" --property RuntimeMaxSec=240 \
    --property ProtectSystem=strict --property ProtectControlGroups=yes --property PrivateDevices=yes \
    --property PrivateNetwork=yes --property TemporaryFileSystem=/run --property "ReadWritePaths=$trial" \
    /bin/sh "$trial/program" containerd_trial "$trial/log" "$1" "$2" || ended=$?
  case $ended in 0) echo answers=yes ;; "$SILENT" | "$UNKNOWN") echo answers=unknown ;; *) echo answers=no ;; esac
  grep -sv level=info "$trial/log" | tail -n 40 | cut -c 1-1000 | sed 's/^/line=/'
  rm -rf "$trial"
}

# containerd_trial LOG PROGRAM CONFIG. It fails only if containerd ends, or has started and still serves no CRI.
# shellcheck disable=SC2034 # cri.sh and look.sh read them
containerd_trial() {
  CRI_SOCKET=/run/trial.sock UNATTENDED=yes log=$1
  if [ -f "$3" ]; then set -- "$2" --config "$3"; else set -- "$2"; fi
  patience=$(slowness)
  "$@" --log-level info --root /run/trial/root --state /run/trial/state --address $CRI_SOCKET >"$log" 2>&1 &
  daemon=$! verdict=$SILENT has_booted=
  read_clock
  deadline=$((CLOCK + PROGRAM_WAIT * 100))
  while [ "$verdict" != 0 ] && read_clock && [ "$CLOCK" -lt $deadline ]; do
    sleep 0.25
    if ! kill -0 $daemon 2>/dev/null; then
      verdict=1 deadline=0
    elif [ -n "$has_booted" ]; then
      if cri_answers; then verdict=0; elif [ $? = "$UNKNOWN" ]; then verdict=$UNKNOWN; else verdict=1; fi
    elif grep -q 'containerd successfully booted' "$log"; then
      has_booted=yes deadline=$((CLOCK + LONG_WAIT * patience * 100))
    fi
  done
  kill -KILL $daemon 2>/dev/null || true
  wait
  return "$verdict"
}
