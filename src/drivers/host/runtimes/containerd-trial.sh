# shellcheck shell=dash disable=SC2034
# Starts a containerd beside the running one, to see whether it serves CRI with the node's configuration.
# needs: host/cri/cri.sh host/cri/socket.sh host/jobs/launcher.sh host/shell/look.sh

# try_containerd PROGRAM CONFIG starts containerd in a sandbox: no devices, no network, and no writable file on the node
# but its log. The log is a file, since SELinux may refuse to hand SSH's pipes to a unit.
try_containerd() {
  local trial ended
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

# containerd_trial LOG PROGRAM CONFIG returns 1 only if containerd ends, or has started and still serves no CRI.
containerd_trial() {
  local log slow daemon verdict has_booted deadline
  CRI_SOCKET=/run/trial.sock UNATTENDED=yes log=$1
  if [ -f "$3" ]; then set -- "$2" --config "$3"; else set -- "$2"; fi
  slow=$(slowness)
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
      has_booted=yes deadline=$((CLOCK + LONG_WAIT * slow * 100))
    fi
  done
  kill -KILL $daemon 2>/dev/null || true
  wait
  return "$verdict"
}
