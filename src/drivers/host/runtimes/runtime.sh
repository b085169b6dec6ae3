# shellcheck shell=sh
# What the runtimes have in common. Where they differ, the function is named after the unit.

runtime_unit() {
  case ${RUNTIME_KIND:-$(runtime_kind)} in cri-o) echo crio ;; docker) echo docker ;; *) echo containerd ;; esac
}

runtime_pid() {
  if has_systemd; then unit_pid "${RUNTIME_UNIT:-$(runtime_unit)}"; else task_runtime_pid; fi
}

runtime_program() {
  set -- "$(unit_program "${RUNTIME_UNIT:-$(runtime_unit)}")"
  [ -n "$1" ] && holds readlink -f "$1"
}

# Where a release goes: over the running one, unless that is a package's or read-only.
runtime_folder() {
  daemon=${RUNTIME_UNIT:-$(runtime_unit)}
  [ "$daemon" != docker ] || daemon=dockerd
  first_usable "$(runtime_program)" "/usr/local/bin/$daemon" "/opt/bin/$daemon"
}

runtime_answers() {
  if [ "$SUPERVISOR" = container ]; then docker_answers; else cri_answers; fi
}

runtime_log() {
  if ! has_systemd; then
    task_log "$(runtime_task | grep . || echo containerd)"
  else
    unit_log "$(runtime_unit)"
    [ "$(cri_unit)" = "$(runtime_unit)" ] || unit_log "$(cri_unit)"
  fi
}

inspect_runtime() {
  note_node
  pid=$(runtime_pid)
  echo "name=$RUNTIME_KIND"
  on_disk=$(unit_program "$RUNTIME_UNIT")
  printf versionOnDisk=
  if ! has_systemd || is_same_file "$on_disk" "/proc/${pid:-0}/exe"; then running_version "$pid"; else version_of "$on_disk"; fi
  [ "$SUPERVISOR" != container ] || echo "answer=$(docker_version)"
  yes_if stale is_stale "$pid"
}

examine_runtime() {
  note_node
  unit=$RUNTIME_UNIT
  pid=$(runtime_pid)
  echo "name=$RUNTIME_KIND"
  [ -z "$pid" ] || { printf processVersion= && running_version "$pid"; }
  if ! has_systemd; then
    examine_runtime_task "$pid"
    return
  fi
  on_disk=$(runtime_program) || on_disk=
  # A configuration that the program refuses is printed as none.
  config_on_disk=$("${unit}_config" "$on_disk" 2>/dev/null | encoded configOnDisk)
  echo "$config_on_disk"
  if [ -n "$pid" ]; then
    started=$(unit_started_at "$unit")
    "${unit}_config_files" | while IFS= read -r file; do
      if [ -f "$file" ] && [ "$(sure stat -L -c %Y "$file")" -gt "$started" ]; then echo "changedConfig=$file"; fi
    done
    # containerd's is what its program makes of the same file.
    if [ "$unit" = containerd ] && is_same_file "$on_disk" "/proc/$pid/exe"; then
      echo "runningConfig=${config_on_disk#configOnDisk=}"
    else
      "${unit}_running_config" 2>/dev/null | encoded runningConfig
    fi
  fi
  "${unit}_monitors" | sort -u | sed 's/^/monitor=/'
}

# Its files are an image's, which cannot have changed, and which only its process shows.
examine_runtime_task() {
  config=$(flag_of "$1" config)
  dump=$(look_beside "$1" "/proc/$1/exe" ${config:+--config "$config"} config dump 2>/dev/null) || dump=
  for key in runningConfig configOnDisk; do echo "$dump" | encoded $key; done
}

# find_programs NAME... prints where the runtime would find each, and its version.
find_programs() {
  note_node
  pid=$(runtime_pid)
  search=$(process_variable "$pid" PATH)
  for name; do
    # shellcheck disable=SC2016 # for that shell
    found=$(look_beside "$pid" sh -c 'found=$(PATH=$1 command -v "$2") && [ -x "$found" ] && echo "$found"; :' sh "${search:-$PATH}" "$name") ||
      unknown "cannot look for $name"
    [ -z "$found" ] || found="$found|$(look_beside "$pid" "$found" --version 2>/dev/null || true)"
    first_line "program=${found:-|}"
  done
}

# A pod can give its processes any name, and belay runs the programs that these name. So only the node's own count.
processes_named() {
  for named in $(pids_named "$1"); do
    # shellcheck disable=SC3067 # dash and BusyBox have it
    if is_same_file "/proc/$named/root" / && [ -O "/proc/$named" ]; then echo "$named"; fi
  done
}

# Prints PID CONTAINER. Whatever the runtime believes, a process's cgroup names its container. Zombies do not count,
# nor does a cluster inside a container, such as kind's.
pod_processes() {
  { grep -sH kubepods /proc/[0-9]*/cgroup || [ $? -le 2 ] || unknown 'cannot list the processes'; } |
    sure sed -nE '/[0-9a-f]{64}.*kubepods/d; s|^/proc/([0-9]+)/|\1 |; s|[0-9a-f]{64}| & |p' | {
    last=
    while read -r process _ container _; do
      if [ "$process $container" != "$last" ] && [ -e "/proc/$process/cwd" ]; then echo "$process $container"; fi
      last="$process $container"
    done
  }
}

live_containers() {
  pod_processes | sed 's/.* /id=/' | sort -u
}

container_processes() {
  pod_processes | cut -d ' ' -f 1
}

# open_release UPGRADE VERSION unpacks the staged release, if a version is given, and says where things belong.
open_release() {
  unit=$(runtime_unit) bin=$(runtime_folder) release=$(staged_path release)
  program=$(runtime_program)
  private_folder "$RUN/jobs/$1/runtime"
  if [ -n "$2" ]; then
    if [ "$(cat "$release.unpacked/sha256" 2>/dev/null)" != "$(sha256sum <"$release")" ]; then
      rm -rf "$release.unpacked"
      private_folder "$release.unpacked"
      tar -x -z --no-same-owner --no-same-permissions -f "$release" -C "$release.unpacked"
      flush "$release.unpacked"
      sha256sum <"$release" >"$release.unpacked/sha256"
    fi
    trust_staged "$release.unpacked"
    find "$release.unpacked" -type f \( -path '*.unpacked*/bin/*' -o -path '*.unpacked/docker/*' \) | sed 's/^/file=/'
    [ "$bin" = "${program%/*}" ] || unit_moved_to "$unit" "$bin" | encoded dropIn
  fi
  echo "program=$program"
  echo "bin=$bin"
  echo "staged=${release%/*}"
  echo "drafts=$RUN/jobs/$1/runtime"
}

version_of_file() {
  version=$(bounded "$1" --version)
  first_line "version=$version"
}

read_file() {
  [ ! -f "$1" ] || encoded content <"$1"
}
