# shellcheck shell=dash
# Asks rpm. query.sh describes each function.
# needs: host/installers/selection.sh host/shell/look.sh

rpm_installed() {
  local output
  if output=$(rpm --query --queryformat '%{VERSION}-%{RELEASE}\n' "$1"); then echo "$output"; else
    [ "$output" = "package $1 is not installed" ] || unknown "rpm cannot tell whether $1 is installed"
  fi
}

rpm_name() {
  rpm --query --package --nosignature --queryformat '%{NAME}\n' "$1"
}

rpm_files() {
  or_unknown rpm --query --list "$@"
}

# rpm has status 1 if it finds an altered file.
rpm_altered() {
  rpm --verify --nodeps --noscripts "$@" || true
}

rpm_is_edited() {
  local sum
  sum=$(or_unknown rpm --query --queryformat '[%{FILEDIGESTS} %{FILENAMES}\n]' "$1" | sed -n "s| /.*/${2##*/}\$||p")
  [ ${#sum} = 64 ] && [ "$(or_unknown sha256sum <"$2")" != "$sum  -" ]
}

rpm_has() {
  local package
  for package; do rpm --query --quiet "$(rpm --query --package --nosignature "$package")" || return 1; done
}

# take_rpms FOLDER moves the downloaded packages there.
take_rpms() {
  find "$WORK" -name '*.rpm' -type f -exec mv -t "$1" {} +
}
