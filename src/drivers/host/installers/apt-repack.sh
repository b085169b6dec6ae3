# shellcheck shell=dash
# Builds a package from its installed files, for a rollback to a release that no repository has any more.
# needs: host/installers/deb.sh host/installers/selection.sh

can_repack() {
  [ "$(dpkg-query --show --showformat '${db:Status-Status}' "$1")" = installed ] &&
    ! deb_files "$1" | grep -qE '^(locally )?diverted '
}

# repack NAME FOLDER
repack() {
  local tree file part sum mark
  tree=$WORK/repack
  rm -rf "$tree"
  mkdir -p "$tree/DEBIAN"
  deb_files "$1" | grep '^/[^.]' >"$WORK/listed"
  # shellcheck disable=SC2094 # both only read it
  while IFS= read -r file; do
    # /lib is a folder in the package, and a link on the node.
    if [ -L "$file" ] && grep -qF "$file/" "$WORK/listed" && [ -d "$file" ]; then
      mkdir -p "$tree$file"
    elif [ -e "$file" ] || [ -L "$file" ]; then
      printf '%s\n' ".$file"
    fi
  done <"$WORK/listed" >"$WORK/present"
  tar --create --no-recursion --directory / --verbatim-files-from --files-from "$WORK/present" --file "$WORK/files.tar"
  tar --extract --preserve-permissions --directory "$tree" --file "$WORK/files.tar"

  for part in $(dpkg-query --control-list "$1" | grep -vx conffiles); do cp -p "$(dpkg-query --control-path "$1" "$part")" "$tree/DEBIAN/$part"; done
  dpkg-query --status "$1" | sed '/^Status:/d; /^Config-Version:/d; /^Conffiles:/d; /^ \/[^ ]* [0-9a-z]*\( [a-z-]*\)*$/d' >"$tree/DEBIAN/control"
  dpkg-query --show --showformat '${Conffiles}\n' "$1" | while read -r file sum mark; do
    if [ -z "$file" ] || [ -n "$mark" ]; then continue; fi
    echo "$file" >>"$tree/DEBIAN/conffiles"
    # Pack a placeholder for an edited file. dpkg would treat a packed edit as the original, and later overwrite it.
    if [ ! -f "$file" ] || [ "$(md5sum <"$file")" != "$sum  -" ]; then
      rm -f "$tree$file"
      mkdir -p "$tree${file%/*}"
      echo "# The original of this file was not at hand when belay repacked $1." >"$tree$file"
    fi
  done
  dpkg-deb --build -Zgzip -z1 "$tree" "$2"
}
