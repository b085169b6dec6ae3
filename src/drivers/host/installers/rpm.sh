# shellcheck shell=sh disable=SC2154
# What dnf and zypper have in common.

# A SUSE system may have dnf too, and then zypper has the repositories.
rpm_manager() {
  set -- /etc/zypp/repos.d/*.repo
  if have zypper && [ -f "$1" ]; then
    echo zypper
  elif have dnf || have dnf5; then
    echo dnf
  elif have zypper; then
    echo zypper
  else
    echo rpm
  fi
}

# Prints nothing for a package that is not installed.
rpm_installed() {
  if said=$(rpm --query --queryformat '%{VERSION}-%{RELEASE}\n' "$1"); then echo "$said"; else
    [ "$said" = "package $1 is not installed" ] || unknown "rpm cannot tell whether $1 is installed"
  fi
}

rpm_name() {
  rpm --query --package --nosignature --queryformat '%{NAME}\n' "$1"
}

rpm_files() {
  sure rpm --query --list "$@"
}

# Prints a line that ends in its path for each file that was edited or deleted, and has status 1 if there is one.
rpm_altered() {
  rpm --verify --nodeps --noscripts "$@" || true
}

rpm_is_edited() {
  sum=$(sure rpm --query --queryformat '[%{FILEDIGESTS} %{FILENAMES}\n]' "$1" | sed -n "s| /.*/${2##*/}\$||p")
  [ ${#sum} = 64 ] && [ "$(sure sha256sum <"$2")" != "$sum  -" ]
}

rpm_has() {
  for package; do rpm --query --quiet "$(rpm --query --package --nosignature "$package")" || return 1; done
}

# take_rpms FOLDER moves there what has been downloaded.
take_rpms() {
  find "$work" -name '*.rpm' -type f -exec mv -t "$1" {} +
}
