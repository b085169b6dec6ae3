# shellcheck shell=dash
# Asks dpkg. query.sh describes each function.
# needs: host/shell/look.sh

# dpkg-query has status 1 for a package that it does not know.
deb_installed() {
  local state
  state=$(dpkg-query --show --showformat '${db:Status-Status} ${Version}\n' "$1" 2>/dev/null) || [ $? = 1 ] ||
    unknown "dpkg-query cannot tell whether $1 is installed"
  echo "$state" | sed '/^not-installed/d; /^config-files/d; /^$/d; s/.* //'
}

deb_name() {
  dpkg-deb --field "$1" Package
}

deb_files() {
  or_unknown dpkg-query --listfiles "$@"
}

deb_altered() {
  yes_or_no dpkg --verify "$@" || true
}

deb_is_edited() {
  local sum
  sum=$(dpkg-query --control-show "$1" md5sums 2>/dev/null | sed -n "s|  .*/${2##*/}\$||p")
  [ ${#sum} = 32 ] && [ "$(or_unknown md5sum <"$2")" != "$sum  -" ]
}

deb_has() {
  local package
  for package; do
    [ "$(dpkg-query --show --showformat '${db:Status-Status} ${Version}' "$(deb_name "$package")" 2>/dev/null)" = \
      "installed $(dpkg-deb --field "$package" Version)" ] || return 1
  done
}
