# shellcheck shell=sh
# What the runtimes have in common. Where they differ, the function is named after the unit.

runtime_unit() {
  case $(runtime_kind) in cri-o) echo crio ;; docker) echo docker ;; *) echo containerd ;; esac
}

runtime_pid() {
  if has_systemd; then unit_pid "$(runtime_unit)"; else task_runtime_pid; fi
}

runtime_program() {
  readlink -f "$(unit_program "$(runtime_unit)")"
}

# Where a release goes: over the running one, unless that is a package's or read-only.
runtime_folder() {
  daemon=$(runtime_unit | sed 's/^docker$/dockerd/')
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
  pid=$(runtime_pid)
  echo "name=$(runtime_kind)"
  if has_systemd; then
    echo "versionOnDisk=$(timeout 10 "$(runtime_program)" --version 2>/dev/null | head -n 1)"
  else
    echo "versionOnDisk=$(running_version "${pid:-0}")"
  fi
  [ "$SUPERVISOR" != container ] || echo "answer=$(docker_version)"
  yes_if stale is_stale "${pid:-0}"
}

examine_runtime() {
  unit=$(runtime_unit)
  pid=$(runtime_pid)
  echo "name=$(runtime_kind)"
  [ -z "$pid" ] || echo "processVersion=$(running_version "$pid")"
  if ! has_systemd; then
    examine_runtime_task "$pid"
    return
  fi
  if [ -n "$pid" ]; then
    started=$(unit_started_at "$unit")
    "${unit}_config_files" | while IFS= read -r file; do
      if [ -f "$file" ] && [ "$(stat -L -c %Y "$file")" -gt "$started" ]; then echo "changedConfig=$file"; fi
    done
    "${unit}_running_config" 2>/dev/null | encoded runningConfig
  fi
  "${unit}_config" "$(runtime_program)" 2>/dev/null | encoded configOnDisk
  "${unit}_monitors" | sort -u | sed 's/^/monitor=/'
}

# Its files are an image's, which cannot have changed, and which only its process shows.
examine_runtime_task() {
  config=$(flag_of "$1" config)
  dump=$(beside "$1" "/proc/$1/exe" ${config:+--config "$config"} config dump 2>/dev/null) || dump=
  for key in runningConfig configOnDisk; do echo "$dump" | encoded $key; done
}

# find_programs NAME... prints where the runtime would find each, and its version.
find_programs() {
  pid=$(runtime_pid)
  search=$(process_variable "$pid" PATH)
  for name; do
    # shellcheck disable=SC2016 # for that shell
    if found=$(beside "$pid" sh -c 'found=$(PATH=$1 command -v "$2") && [ -x "$found" ] && echo "$found"' sh "${search:-$PATH}" "$name"); then
      echo "program=$found|$(beside "$pid" timeout 10 "$found" --version 2>/dev/null | head -n 1)"
    else
      echo 'program=|'
    fi
  done
}

# A pod can give its processes any name, and belay runs the programs that these name. So only the node's own count.
processes_named() {
  grep -lx "$1" /proc/[0-9]*/comm 2>/dev/null | cut -d / -f 3 | while read -r named; do
    if is_same_file "/proc/$named/root" / && [ "$(stat -c %u "/proc/$named" 2>/dev/null)" = 0 ]; then echo "$named"; fi
  done
}

# Prints PID CONTAINER. Whatever the runtime believes, a process's cgroup names its container. Zombies do not count,
# nor does a cluster inside a container, such as kind's.
pod_processes() {
  grep -H kubepods /proc/[0-9]*/cgroup 2>/dev/null | grep -vE '[0-9a-f]{64}.*kubepods' |
    sed -nE 's|^/proc/([0-9]+)/|\1 |; s|[0-9a-f]{64}| & |p' | cut -d ' ' -f 1,3 | uniq | while read -r process container; do
    if [ -e "/proc/$process/cwd" ]; then echo "$process $container"; fi
  done
}

live_containers() {
  pod_processes | cut -d ' ' -f 2 | sort -u | sed 's/^/id=/'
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
    find "$release.unpacked" -type f \( -path '*.unpacked*/bin/*' -o -path '*.unpacked/docker/*' \) | sed 's/^/file=/'
    [ "$bin" = "${program%/*}" ] || unit_moved_to "$unit" "$bin" | encoded dropIn
  fi
  echo "program=$program"
  echo "bin=$bin"
  echo "staged=${release%/*}"
  echo "drafts=$RUN/jobs/$1/runtime"
}

version_of_file() {
  version=$(timeout 20 "$1" --version)
  echo "version=$version" | head -n 1
}

read_file() {
  [ ! -f "$1" ] || encoded content <"$1"
}
