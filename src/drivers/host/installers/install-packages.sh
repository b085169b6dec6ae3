# shellcheck shell=dash
# Installs staged packages, and those that were kept for a rollback.
# needs: host/installers/apt-keys.sh host/installers/managers.sh host/installers/query.sh
# needs: host/installers/repositories.sh host/installers/selection.sh host/shell/files.sh host/shell/replace.sh

# keep_installed FOLDER backs up what install_new will replace, and overwrites no copy from an earlier attempt.
keep_installed() {
  local package file
  mkdir -p "$1/packages"
  for package in "$PACKAGES/old"/*.*; do
    file=${package##*/}
    set -- "$1" "$1/packages/${file%%[_-][0-9]*}"[_-][0-9]*
    [ ! -f "$package" ] || [ -f "$2" ] || ln "$package" "$1/packages"
  done
  { minor_repositories && renewed_keyrings "$PACKAGES.keys"; } | while IFS= read -r file; do
    [ -f "$1/files$file" ] || echo "$file"
  done | keep_files "$1/files"
  [ ! -d "$PACKAGES.keys" ] || cp -pR "$PACKAGES.keys/." "$1/renewed"
}

install_new() {
  local file minor
  install_packages "$PACKAGES/new"
  renewed_keyrings "$PACKAGES.keys" | while IFS= read -r file; do
    replace_file "$PACKAGES.keys$file" "$(readlink -f "$file")"
  done
  minor=$(cat "$PACKAGES/minor")
  # Someone may have added the new repository beside the old one.
  if minor_repositories | while IFS= read -r file; do minor_lines "$file" "/v$minor/"; done | grep -q .; then return; fi
  minor_repositories | while IFS= read -r file; do
    cp -pL "$file" "$RUN/repository"
    for_minor "$minor" <"$file" >"$RUN/repository"
    replace_file "$RUN/repository" "$(readlink -f "$file")"
  done
}

# install_kept FOLDER. It restores a keyring or a repository's file only if nobody but belay has changed it.
install_kept() {
  local file
  install_packages "$1/packages"
  renewed_keyrings "$1/renewed" | while IFS= read -r file; do
    if cmp -s "$1/renewed$file" "$file"; then replace_file "$1/files$file" "$(readlink -f "$file")"; fi
  done
  minor_repositories | while IFS= read -r file; do
    if [ -f "$1/files$file" ] && for_minor 0 <"$file" >"$RUN/repository" && for_minor 0 <"$1/files$file" | cmp -s - "$RUN/repository"; then
      replace_file "$1/files$file" "$(readlink -f "$file")"
    fi
  done
}

# install_packages FOLDER. It records the holds first, so that a crash or a failure midway does not lose them.
install_packages() {
  local held
  set -- "$1"/*.*
  [ -f "$1" ] || return 0
  if [ ! -f "$RUN/held" ]; then
    held=$(held_packages)
    printf '%s' "${held:+$held$NL}" | write_file "$RUN/held"
  fi
  if ! are_installed "$@"; then
    "$HOLD_UNITS"
    install_package_files "$@" </dev/null
  fi
  hold_again "$@" </dev/null
  rm "$RUN/held"
}
