# shellcheck shell=dash
# Unpacks a release of the runtime, and drafts the drop-in that starts it.
# needs: host/installers/staged-path.sh host/runtimes/runtime.sh host/shell/fapolicyd.sh host/shell/files.sh
# needs: host/shell/output.sh host/shell/processes.sh host/systemd/query.sh

# open_release UPGRADE VERSION unpacks the staged release, if a version is given, and prints the paths for release.ts.
open_release() {
  local unit bin release program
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

# unit_as_drop_in UNIT prints a drop-in that repeats the unit's current command line.
unit_as_drop_in() {
  local program drop_in
  program=$(unit_program "$1")
  drop_in=$(unit_moved_to "$1" "${program%/*}")
  printf '%s\n' "$drop_in" | encoded dropIn
}

# unit_moved_to UNIT FOLDER prints a drop-in that runs the unit's program, and its helpers, from that folder.
unit_moved_to() {
  local arguments search
  arguments=$(unit_property "$1" ExecStart | sed -n 's/.* argv\[\]=[^ ]*\([^;]*\) ; .*/\1/p' | sed 's/%/%%/g')
  search=$(unit_variable "$1" PATH)
  printf '%s\n' '# Written by belay, which installed a release beside a file that it may not replace.' '[Service]' \
    ExecStart= "ExecStart=$2/$(basename "$(unit_program "$1")")$arguments" "Environment=PATH=$2:${search:-$PATH}"
}

# unit_variable UNIT NAME prints an environment variable of the unit's running process.
unit_variable() {
  process_variable "$(unit_pid "$1")" "$2"
}

drafts_folder() {
  private_folder "$RUN/jobs/$1/runtime"
  echo "folder=$RUN/jobs/$1/runtime"
}
