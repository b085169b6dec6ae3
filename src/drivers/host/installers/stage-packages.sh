# shellcheck shell=dash
# Downloads packages with a private copy of the repository list. The node's own list changes only with the install.
# needs: host/installers/managers.sh host/installers/owners.sh host/installers/query.sh host/installers/repositories.sh
# needs: host/installers/selection.sh host/installers/staged-path.sh host/shell/fapolicyd.sh host/shell/files.sh

# stage_packages VERSION MINOR downloads the target's packages, and the installed ones for a rollback.
stage_packages() {
  local installed name wanted changing package changed release
  exec 8>>"$RUN/staging"
  flock 8
  installed=$(for name in $PACKAGE_NAMES; do installed_release "$name" || exit; done)
  wanted="$1 from $(echo "$installed" | xargs)"
  [ ! -f "$PACKAGES/aim" ] || [ "$(cat "$PACKAGES/aim")" != "$wanted" ] || return 0

  rm -rf "$PACKAGES"
  WORK=$PACKAGES/work
  private_folder "$PACKAGES/new" "$PACKAGES/old" "$WORK"
  copy_repositories "$WORK/repositories" "$(printf '%s\n' "$2" "$installed" | sed 's/^[0-9]*://' | cut -d . -f 1,2 | sort -u)"
  download_packages "$1" </dev/null >&2
  changing=$(for package in "$PACKAGES/new"/*.*; do [ ! -f "$package" ] || package_name "$package" || exit; done)
  # shellcheck disable=SC2086 # several words
  for changed in $(printf '%s\n' $PACKAGE_NAMES $changing | sort -u); do
    release=$(installed_release "$changed")
    [ -z "$release" ] || download_installed "$changed" "$release" </dev/null >&2
  done
  rm -rf "$WORK"
  echo "$2" >"$PACKAGES/minor"
  flush "$PACKAGES"
  echo "$wanted" | write_file "$PACKAGES/aim"
}

# staged_package NAME prints the package's file, which is in old/ if the target version is already installed.
staged_package() {
  local package
  for package in "$PACKAGES/new/$1"[_-][0-9]* "$PACKAGES/old/$1"[_-][0-9]*; do
    if [ -f "$package" ]; then echo "$package" && return; fi
  done
  die "error: $MANAGER has downloaded no package of $1"
}

# stage_kubernetes VERSION MINOR also stages the programs, since kubeadm runs long before the packages are installed.
stage_kubernetes() {
  local name staged package
  stage_packages "$@"
  for name in $PACKAGE_NAMES; do
    staged=$(staged_path "$name") package=$(staged_package "$name")
    if [ ! -f "$staged" ] || [ ! -f "$PACKAGES/$name.staged" ]; then stage_from_package "$name" "$package" "$staged"; fi
    trust_staged "$staged"
  done
}

# stage_from_package NAME PACKAGE STAGED_PATH
stage_from_package() {
  local package staged
  package=$2 staged=$3
  private_folder "${staged%/*}" "$PACKAGES/work"
  unpack_package "$package" "$PACKAGES/work"
  # A copy, unlike a moved file, takes the SELinux label of its new folder.
  cp "$PACKAGES/work$(program_path "$1")" "$staged.$$"
  chmod 755 "$staged.$$"
  flush "$staged.$$"
  mv -f "$staged.$$" "$staged"
  rm -rf "$PACKAGES/work"
  touch "$PACKAGES/$1.staged"
}
