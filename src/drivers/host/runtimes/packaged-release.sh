# shellcheck shell=dash
# Unpacks the runtime's staged packages, only so that their programs can be tried.
# needs: host/installers/managers.sh host/installers/selection.sh host/installers/stage-packages.sh
# needs: host/installers/staged-path.sh host/runtimes/packaged.sh host/runtimes/release.sh host/runtimes/runtime.sh
# needs: host/shell/destinations.sh host/shell/fapolicyd.sh host/shell/files.sh

# open_packaged_release UPGRADE prints what open_release prints for an archive.
open_packaged_release() {
  local root
  root=$(staged_path release).unpacked
  if grep -qs config.belay.toml "$(shadowing_drop_in)" && ! is_packaged "$(runtime_program)"; then
    die "error: returning to the package would remove the --config flag in $(shadowing_drop_in): move it into a drop-in of your own"
  fi
  with_recorded_packages "$RUN/jobs/$1/runtime/packages" unpack_packages "$root"
  trust_staged "$root"
  find "$root" -type f -perm -100 | grep -E '\.unpacked(/usr)?/(s?bin|libexec)/' | sed 's/^/file=/'
  echo "packageRoot=$root"
  open_release "$1" ''
}

# unpack_packages FOLDER
unpack_packages() {
  local root own name package
  root=$1
  if cmp -s "$PACKAGES/aim" "$root/aim"; then return; fi
  rm -rf "$root"
  private_folder "$root"
  own=$(for name in $PACKAGE_NAMES; do staged_package "$name" || exit; done)
  { echo "$own" && find "$PACKAGES/new" -type f; } | sort -u | while IFS= read -r package; do
    unpack_package "$package" "$root"
    # The next package must not be unpacked through a link to the node's own files.
    find "$root" -type l -lname '/*' -delete
  done
  flush "$root"
  cp "$PACKAGES/aim" "$root/aim"
}
