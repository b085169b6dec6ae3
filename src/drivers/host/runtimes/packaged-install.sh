# shellcheck shell=dash
# Installs the runtime's packages, and keeps its configuration as it is.
# needs: host/installers/install-packages.sh host/installers/query.sh host/installers/selection.sh
# needs: host/runtimes/config.sh host/runtimes/journal.sh host/runtimes/packaged.sh host/shell/destinations.sh
# needs: host/shell/files.sh host/shell/replace.sh

# install_runtime_packages UPGRADE
install_runtime_packages() {
  local chosen journal edited
  chosen=$RUN/jobs/$1/runtime/packages journal=$BACKUP/runtime
  [ -f "$chosen" ] || return 0
  with_recorded_packages "$chosen" keep_installed "$journal"
  for edited in $(edited_unit); do record_change "$edited"; done
  flush "$journal"
  write_file "$journal/manager" <"$chosen"
  keeping_config install_new
  [ ! -f "$(shadowing_drop_in)" ] || unshadow
}

reinstall_runtime_packages() {
  local journal
  journal=$BACKUP/runtime
  [ ! -f "$journal/manager" ] || with_recorded_packages "$journal/manager" keeping_config install_kept "$journal"
}

# keeping_config FUNCTION [ARGUMENT...] calls the function, and then puts back the configuration with which the new
# runtime was tried. rpm brings back deleted files, such as containerd.io's config.toml, which disables CRI, and writes
# over CRI-O's 10-crio.conf. CRI-O also reads every file in that folder, a .rpmnew or .dpkg-dist too.
keeping_config() {
  local kept
  kept=$RUN/runtime-config
  build_once "$kept" keep_config
  "$@"
  put_config_back "$kept" <"$kept/list"
  # List the files after the restore, or the list would include the imports of the package's own configuration.
  runtime_config_files | put_config_back "$kept"
  mv "$kept" "$kept.new"
  rm -r "$kept.new"
}

# put_config_back KEPT restores the files named on standard input from that folder. It saves what it replaces, which
# after a failed attempt may be the operator's own edit.
put_config_back() {
  local kept file copy
  kept=$1
  while IFS= read -r file; do
    if [ -f "$file" ] && ! cmp -s "$kept/files$file" "$file"; then
      copy=${BACKUP%/*}/displaced$file
      private_folder "${copy%/*}"
      logged cp -pL --backup=numbered "$file" "$copy"
      flush "$copy"
    fi
    if [ -f "$kept/files$file" ]; then replace_file "$kept/files$file" "$(readlink -m "$file")"; elif [ -f "$file" ]; then logged rm "$file"; fi
  done
}

keep_config() {
  runtime_config_files >"$1/list"
  # shellcheck disable=SC2086 # several words
  altered_files $PACKAGE_NAMES | sed -n 's|^[^/]* /etc/|/etc/|p' >>"$1/list"
  keep_files "$1/files" <"$1/list"
}

# Removes the plain files that shadow the package, except an OCI runtime, which the user asked for by name. The drop-in
# is removed last, since it tells a later attempt that files are left.
unshadow() {
  local shadow name
  shadow=$(sed -n 's|^ExecStart=\(/[^ ]*\).*|\1|p' "$(shadowing_drop_in)")
  # If the drop-in only changes the arguments of the package's own program, there is nothing to remove.
  if is_packaged "$shadow"; then return; fi
  shadow=${shadow%/*}
  # shellcheck disable=SC2086 # several words
  package_files $PACKAGE_NAMES | sed -nE '/(runc|crun|conmon)$/d; s#^(/usr)?/(s?bin|libexec/docker)/##p' | while read -r name; do
    if [ -f "$shadow/$name" ] && ! is_packaged "$shadow/$name"; then remove_file "$shadow/$name"; fi
  done
  remove_file "$(shadowing_drop_in)"
}
