# shellcheck shell=sh disable=SC2154,SC2034
# A runtime that a package owns. It is shadowed where belay has pointed its unit at plain files, with this drop-in.

shadowing_drop_in() {
  echo "/etc/systemd/system/$(runtime_unit).service.d/zz-belay-release.conf"
}

# of_runtime MANAGER NAMES FUNCTION [ARGUMENT...] calls a function of installers/packages.sh for the runtime's packages.
of_runtime() {
  manager=$1 names=$2
  PACKAGES=$RUN/runtime-packages OTHER_LINES=b HOLD_UNITS=hold_runtime
  [ "$(runtime_unit)" != crio ] || OTHER_LINES='/cri-o/!b'
  shift 2
  "$@"
}

inspect_packages() {
  if ! has_systemd || is_immutable; then return; fi
  inspect_runtime_packages
  # Of any repository for one minor, be it Kubernetes' or CRI-O's.
  manager=apt OTHER_LINES=
  [ ! -d /etc/apt ] || named_keyrings | show_keyrings
}

inspect_runtime_packages() {
  RUNTIME_KIND=$(runtime_kind)
  unit=$(runtime_unit)
  running=$(unit_program "$unit")
  # A machine of etcd's may have no runtime.
  [ -f "$running" ] || return 0
  running=$(readlink -f "$running")
  owner=$(package_of "$running") shadowed=no
  if [ -z "$owner" ] && [ -f "$(shadowing_drop_in)" ]; then
    shadowed=yes
    for folder in /usr/bin /usr/sbin; do [ -n "$owner" ] || owner=$(package_of "$folder/${running##*/}"); done
  fi
  [ -n "$owner" ] || return 0
  manager=${owner% *} names=${owner#* }
  # Docker's client has a package of its own.
  if [ "$unit" = docker ]; then
    client=$(package_of /usr/bin/docker)
    [ -z "$client" ] || [ "$client" = "$owner" ] || names="$names ${client#* }"
  fi
  # shellcheck disable=SC2086 # several words
  files=$("${manager}_files" $names)
  printf '%s\n' "manager=$manager" "names=$names" "isShadowed=$shadowed"
  edited_unit | sed 's/^/editedUnit=/'
  echo "$files" | yes_if haveOci holds grep -qE '/(s?bin|libexec)/(.*[/-])?(runc|crun)$'
}

# Prints the unit's file if it is the package's and was edited. No manager keeps such an edit.
edited_unit() {
  fragment=$(unit_property "$(runtime_unit)" FragmentPath)
  case $fragment in /usr/lib/* | /lib/*) if "${manager}_is_edited" "${names%% *}" "$fragment"; then echo "$fragment"; fi ;; esac
}

# choose_runtime_packages UPGRADE [MANAGER NAMES] tells the swap whether it installs packages.
choose_runtime_packages() {
  private_folder "$RUN/jobs/$1/runtime"
  if [ $# = 1 ]; then rm -f "$RUN/jobs/$1/runtime/packages"; else echo "$2 $3" | write_file "$RUN/jobs/$1/runtime/packages"; fi
}

# as_chosen FILE FUNCTION [ARGUMENT...]
as_chosen() {
  read -r manager names <"$1"
  shift
  of_runtime "$manager" "$names" "$@"
}

# open_packaged_release UPGRADE is open_release for staged packages. They are unpacked only to be tried.
open_packaged_release() {
  root=$(staged_path release).unpacked
  if grep -qs config.belay.toml "$(shadowing_drop_in)" && ! is_packaged "$(runtime_program)"; then
    die "error: going back to the package would lose the --config in $(shadowing_drop_in): move it into a drop-in of your own"
  fi
  as_chosen "$RUN/jobs/$1/runtime/packages" unpack_packages
  trust_staged "$root"
  find "$root" -type f -perm -100 | grep -E '\.unpacked(/usr)?/(s?bin|libexec)/' | sed 's/^/file=/'
  echo "packageRoot=$root"
  open_release "$1" ''
}

unpack_packages() {
  if cmp -s "$PACKAGES/aim" "$root/aim"; then return; fi
  rm -rf "$root"
  private_folder "$root"
  own=$(for name in $names; do staged_package "$name" || exit; done)
  { echo "$own" && find "$PACKAGES/new" -type f; } | sort -u | while IFS= read -r package; do
    "${manager}_unpack" "$package" "$root"
    # The next package must not be unpacked through a link to the node's own files.
    find "$root" -type l -lname '/*' -delete
  done
  flush "$root"
  cp "$PACKAGES/aim" "$root/aim"
}

# A package's scripts restart its service. Docker's packages may bring a new containerd too.
hold_runtime() {
  unit_hold "$(runtime_unit)"
  if [ "$(runtime_unit)" = docker ] && [ "$(unit_property containerd ActiveState)" = active ]; then
    unit_hold containerd
    unit_stop containerd 90
  fi
}

# install_runtime_packages UPGRADE, for install_runtime.
install_runtime_packages() {
  chosen=$RUN/jobs/$1/runtime/packages journal=$snapshot/runtime
  [ -f "$chosen" ] || return 0
  as_chosen "$chosen" keep_installed "$journal"
  for edited in $(edited_unit); do note_change "$edited"; done
  flush "$journal"
  write_file "$journal/manager" <"$chosen"
  keeping_config install_new
  [ ! -f "$(shadowing_drop_in)" ] || unshadow
}

reinstall_runtime_packages() {
  journal=$snapshot/runtime
  [ ! -f "$journal/manager" ] || as_chosen "$journal/manager" keeping_config install_kept "$journal"
}

# keeping_config FUNCTION [ARGUMENT...]. The new runtime was tried with the configuration that the node has. rpm would
# bring back a file that was deleted, such as containerd.io's config.toml, which disables CRI. It would write over
# CRI-O's 10-crio.conf. And CRI-O reads any file in that folder, a .rpmnew or .dpkg-dist too.
keeping_config() {
  kept=$RUN/runtime-config
  build_once "$kept" keep_config
  "$@"
  put_config_back <"$kept/list"
  # Only now, or the list would have what a package's own file imports.
  "$(runtime_unit)_config_files" | put_config_back
  mv "$kept" "$kept.new"
  rm -r "$kept.new"
}

# What it replaces is mostly a package's, but after a failed attempt it may be the operator's. So nothing is lost.
put_config_back() {
  while IFS= read -r file; do
    if [ -f "$file" ] && ! cmp -s "$kept/files$file" "$file"; then
      copy=${snapshot%/*}/displaced$file
      private_folder "${copy%/*}"
      shown cp -pL --backup=numbered "$file" "$copy"
      flush "$copy"
    fi
    if [ -f "$kept/files$file" ]; then replace_file "$kept/files$file" "$(readlink -m "$file")"; elif [ -f "$file" ]; then shown rm "$file"; fi
  done
}

keep_config() {
  "$(runtime_unit)_config_files" >"$1/list"
  # shellcheck disable=SC2086 # several words
  "${manager}_altered" $names | sed -n 's|^[^/]* /etc/|/etc/|p' >>"$1/list"
  keep_files "$1/files" <"$1/list"
}

# The drop-in goes last, as it is what says that there is more to remove. An OCI runtime there was asked for by name.
unshadow() {
  shadow=$(sed -n 's|^ExecStart=\(/[^ ]*\).*|\1|p' "$(shadowing_drop_in)")
  # It may only give the package's program other arguments.
  if is_packaged "$shadow"; then return; fi
  shadow=${shadow%/*}
  # shellcheck disable=SC2086 # several words
  "${manager}_files" $names | sed -nE '/(runc|crun|conmon)$/d; s#^(/usr)?/(s?bin|libexec/docker)/##p' | while read -r name; do
    if [ -f "$shadow/$name" ] && ! is_packaged "$shadow/$name"; then remove_file "$shadow/$name"; fi
  done
  remove_file "$(shadowing_drop_in)"
}
