# shellcheck shell=sh disable=SC2016,SC2154
# Makes a package of one that is installed, for a rollback to a release that no repository has any more.

can_repack() {
  [ "$(dpkg-query --show --showformat '${db:Status-Status}' "$1")" = installed ] &&
    ! apt_files "$1" | grep -qE '^(locally )?diverted '
}

# repack NAME FOLDER
repack() {
  tree=$work/repack
  rm -rf "$tree"
  mkdir -p "$tree/DEBIAN"
  apt_files "$1" | grep '^/[^.]' >"$work/listed"
  # shellcheck disable=SC2094 # both only read it
  while IFS= read -r file; do
    # /lib is a folder in the package, and a link on the node.
    if [ -L "$file" ] && grep -qF "$file/" "$work/listed" && [ -d "$file" ]; then
      mkdir -p "$tree$file"
    elif [ -e "$file" ] || [ -L "$file" ]; then
      printf '%s\n' ".$file"
    fi
  done <"$work/listed" >"$work/present"
  tar --create --no-recursion --directory / --verbatim-files-from --files-from "$work/present" --file "$work/files.tar"
  tar --extract --preserve-permissions --directory "$tree" --file "$work/files.tar"

  for part in $(dpkg-query --control-list "$1" | grep -vx conffiles); do cp -p "$(dpkg-query --control-path "$1" "$part")" "$tree/DEBIAN/$part"; done
  dpkg-query --status "$1" | sed '/^Status:/d; /^Config-Version:/d; /^Conffiles:/d; /^ \/[^ ]* [0-9a-z]*\( [a-z-]*\)*$/d' >"$tree/DEBIAN/control"
  dpkg-query --show --showformat '${Conffiles}\n' "$1" | while read -r file sum mark; do
    if [ -z "$file" ] || [ -n "$mark" ]; then continue; fi
    echo "$file" >>"$tree/DEBIAN/conffiles"
    # dpkg would take an edited file for the package's own, and the next upgrade would write over it.
    if [ ! -f "$file" ] || [ "$(md5sum <"$file")" != "$sum  -" ]; then
      rm -f "$tree$file"
      mkdir -p "$tree${file%/*}"
      echo "# The original of this file was not at hand when belay repacked $1." >"$tree$file"
    fi
  done
  dpkg-deb --build -Zgzip -z1 "$tree" "$2"
}
