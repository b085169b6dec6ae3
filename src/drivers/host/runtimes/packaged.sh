# shellcheck shell=dash disable=SC2034
# A runtime that a package owns. The package is shadowed if belay has pointed the unit at plain files with a drop-in.
# needs: host/installers/apt-keys.sh host/installers/owners.sh host/installers/query.sh host/installers/selection.sh
# needs: host/runtimes/runtime.sh host/shell/files.sh host/shell/look.sh host/systemd/control.sh host/systemd/query.sh

shadowing_drop_in() {
  echo "/etc/systemd/system/$(runtime_unit).service.d/zz-belay-release.conf"
}

# with_runtime_packages MANAGER NAMES FUNCTION [ARGUMENT...] selects the runtime's packages, and calls the function.
with_runtime_packages() {
  MANAGER=$1 PACKAGE_NAMES=$2
  PACKAGES=$RUN/runtime-packages OTHER_LINES=b HOLD_UNITS=hold_runtime
  [ "$(runtime_unit)" != crio ] || OTHER_LINES='/cri-o/!b'
  shift 2
  "$@"
}

# with_recorded_packages FILE FUNCTION [ARGUMENT...] does the same for the line MANAGER NAMES in this file.
with_recorded_packages() {
  local manager names
  read -r manager names <"$1"
  shift
  with_runtime_packages "$manager" "$names" "$@"
}

# choose_runtime_packages UPGRADE [MANAGER NAMES] records which packages swap_runtime installs, if any.
choose_runtime_packages() {
  private_folder "$RUN/jobs/$1/runtime"
  if [ $# = 1 ]; then rm -f "$RUN/jobs/$1/runtime/packages"; else echo "$2 $3" | write_file "$RUN/jobs/$1/runtime/packages"; fi
}

# A package's scripts would restart its service. Docker's packages may bring a new containerd too.
hold_runtime() {
  unit_hold "$(runtime_unit)"
  if [ "$(runtime_unit)" = docker ] && [ "$(unit_property containerd ActiveState)" = active ]; then
    unit_hold containerd
    unit_stop containerd 90
  fi
}

inspect_packages() {
  if ! has_systemd || is_immutable; then return; fi
  inspect_runtime_packages
  # Print the keyrings of all per-minor repositories, both Kubernetes' and CRI-O's.
  MANAGER=apt OTHER_LINES=
  [ ! -d /etc/apt ] || named_keyrings | show_keyrings
}

inspect_runtime_packages() {
  local unit running owner shadowed folder client files
  RUNTIME_KIND=$(runtime_kind)
  unit=$(runtime_unit)
  running=$(unit_program "$unit")
  # An etcd host may have no runtime.
  [ -f "$running" ] || return 0
  running=$(readlink -f "$running")
  owner=$(package_of "$running") shadowed=no
  if [ -z "$owner" ] && [ -f "$(shadowing_drop_in)" ]; then
    shadowed=yes
    for folder in /usr/bin /usr/sbin; do [ -n "$owner" ] || owner=$(package_of "$folder/${running##*/}"); done
  fi
  [ -n "$owner" ] || return 0
  MANAGER=${owner% *} PACKAGE_NAMES=${owner#* }
  # Docker's client has a package of its own.
  if [ "$unit" = docker ]; then
    client=$(package_of /usr/bin/docker)
    [ -z "$client" ] || [ "$client" = "$owner" ] || PACKAGE_NAMES="$PACKAGE_NAMES ${client#* }"
  fi
  # shellcheck disable=SC2086 # several words
  files=$(package_files $PACKAGE_NAMES)
  printf '%s\n' "manager=$MANAGER" "names=$PACKAGE_NAMES" "isShadowed=$shadowed"
  edited_unit | sed 's/^/editedUnit=/'
  echo "$files" | yes_if haveOci yes_or_no grep -qE '/(s?bin|libexec)/(.*[/-])?(runc|crun)$'
}

# Prints the unit's file if it is the package's and was edited. No package manager keeps such an edit.
edited_unit() {
  local fragment
  fragment=$(unit_property "$(runtime_unit)" FragmentPath)
  case $fragment in /usr/lib/* | /lib/*) if is_edited "${PACKAGE_NAMES%% *}" "$fragment"; then echo "$fragment"; fi ;; esac
}
