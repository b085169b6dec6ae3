# shellcheck shell=sh

containerd_config_files() {
  config=$(flag_of "$(unit_pid containerd)" config)
  readlink -m "${config:-/etc/containerd/config.toml}"
}

# containerd_config PROGRAM [FILE] prints the settings that this program makes of the file.
containerd_config() {
  config=${2:-$(containerd_config_files)}
  # Early releases of 2.0 dump an old file's plugins unconverted. `migrate` converts them, and only prints too.
  if timeout 10 "$1" --version | grep -q ' v\{0,1\}2\.0\.'; then verb=migrate; else verb=dump; fi
  if [ -f "$config" ]; then timeout 10 "$1" --config "$config" config $verb; else timeout 10 "$1" config default; fi
}

# containerd notes each container's OCI runtime, so a restart loses none whatever the file says by then.
containerd_running_config() {
  containerd_config "/proc/$(unit_pid containerd)/exe"
}

# Kubernetes' runc shims: not Docker's, nor those of gVisor or Kata, which have versions of their own.
containerd_monitor_pids() {
  for shim in $(processes_named containerd-shim); do
    if tr '\0' ' ' <"/proc/$shim/cmdline" | grep -qE '^[^ ]*containerd-shim(-runc-v[12])? .*-namespace k8s\.io '; then
      echo "$shim"
    fi
  done 2>/dev/null
}

# Prints VERSION|OCI RUNTIME|ITS ROOT for each pod. A shim's folder is its bundle.
containerd_monitors() {
  for shim in $(containerd_monitor_pids); do
    [ -d "/proc/$shim/cwd/" ] || continue
    oci=$(cat "/proc/$shim/cwd/runtime" 2>/dev/null) || oci=
    echo "$(stat -L -c %i "/proc/$shim/exe") ${oci:-runc} $shim"
  done 2>/dev/null | sort -u -k 1,2 | while read -r _ oci shim; do
    echo "$(timeout 10 "/proc/$shim/exe" -v 2>/dev/null | grep -i version: | head -n 1)|$oci|"
  done
}

# A daemon that is older than its file needs its old shim too.
containerd_keep_helpers() {
  shim=$(containerd_monitor_pids | head -n 1)
  if [ -n "$shim" ] && is_stale "$(unit_pid containerd)" && is_stale "$shim"; then
    cp -pL "/proc/$shim/exe" "$1/bin/containerd-shim-runc-v2"
  fi
}

containerd_settings() {
  echo "path=$(containerd_config_files)"
  read_file "$(containerd_config_files)"
}

dump_containerd_config() {
  dump=$(containerd_config "$@")
  echo "$dump" | encoded config
}

# try_containerd PROGRAM CONFIG starts it where it can change nothing: no device, no network, no writable file but
# its log. That is a file, as SELinux may refuse to hand SSH's pipes to a unit.
try_containerd() {
  trial=$RUN/trial.$$
  private_folder "$trial"
  save_program "$trial/program"
  yes_if answers systemd-run --quiet --wait --collect --unit "belay-trial.$$.service" --property RuntimeMaxSec=30 \
    --property ProtectSystem=strict --property ProtectControlGroups=yes --property PrivateDevices=yes \
    --property PrivateNetwork=yes --property TemporaryFileSystem=/run --property "ReadWritePaths=$trial" \
    /bin/sh "$trial/program" containerd_trial "$trial/log" "$1" "$2"
  grep -sv level=info "$trial/log" | tail -n 40 | cut -c 1-1000 | sed 's/^/line=/'
  rm -rf "$trial"
}

# containerd_trial LOG PROGRAM CONFIG
containerd_trial() {
  CRI_SOCKET=/run/trial.sock log=$1
  if [ -f "$3" ]; then set -- "$2" --config "$3"; else set -- "$2"; fi
  "$@" --root /run/trial/root --state /run/trial/state --address $CRI_SOCKET >"$log" 2>&1 &
  status=1
  for _ in $(seq 60); do
    if cri_answers; then status=0; fi
    if [ $status = 0 ] || ! kill -0 $! 2>/dev/null; then break; fi
    sleep 0.25
  done
  kill -KILL $! 2>/dev/null || true
  wait
  return $status
}
