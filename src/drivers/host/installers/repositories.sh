# shellcheck shell=dash
# The package manager's lists of repositories.
# needs: host/installers/selection.sh

# pkgs.k8s.io and its mirrors have a repository for each minor, and so has CRI-O.
MINOR_IN_URL='/v1\.[0-9]+/(deb|rpm)'

repository_files() {
  by_manager apt_repositories dnf_repositories zypper_repositories
}

apt_repositories() {
  printf '%s\n' /etc/apt/sources.list /etc/apt/sources.list.d/*.list /etc/apt/sources.list.d/*.sources
}

dnf_repositories() {
  printf '%s\n' /usr/share/dnf5/repos.d/*.repo /etc/distro.repos.d/*.repo /etc/yum.repos.d/*.repo
}

zypper_repositories() {
  printf '%s\n' /etc/zypp/repos.d/*.repo
}

# minor_lines FILE [PATTERN]
minor_lines() {
  sed -nE "/^ *#/b; $OTHER_LINES; \\#${2:-$MINOR_IN_URL}#p" "$1"
}

has_minor() {
  [ -n "$(minor_lines "$@")" ]
}

# for_minor MINOR puts this minor into the addresses on standard input.
for_minor() {
  sed -E "/^ *#/b; $OTHER_LINES; s#$MINOR_IN_URL#/v$1/\1#g"
}

minor_repositories() {
  local file
  repository_files | while IFS= read -r file; do
    if [ -f "$file" ] && has_minor "$file"; then echo "$file"; fi
  done
}

# copy_repositories FOLDER MINORS. A file that names a minor is copied once for each of these minors.
copy_repositories() {
  local file minor
  mkdir -p "$1"
  repository_files | while IFS= read -r file; do
    [ -f "$file" ] || continue
    has_minor "$file" || { cp -L "$file" "$1" && continue; }
    for minor in $2; do for_minor "$minor" <"$file" | sed "s/^\[\(.*\)\]/[\1-$minor]/" >"$1/minor-$minor-${file##*/}"; done
  done
}
