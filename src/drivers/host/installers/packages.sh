# shellcheck shell=sh
# Kubernetes' programs as packages. apt.sh and dnf.sh each give the functions that are called as ${manager}_NAME.
# Staging downloads with a private copy of the repository list; the node's own changes only with the packages.

PACKAGES=$RUN/packages
# pkgs.k8s.io and its mirrors have a repository for each minor. So has CRI-O, which is left as it is.
MINOR_IN_URL='/v1\.[0-9]+/(deb|rpm)'

# A line for each program that is installed: `NAME`, or `NAME MANAGER PACKAGE`. Asking is slow, so OWNERS may hold the answer.
program_owners() (
  [ -z "${OWNERS:-}" ] || { echo "$OWNERS" && return; }
  for name in kubeadm kubectl kubelet; do
    file=$(program_path $name)
    if [ -z "$file" ]; then
      continue
    elif package=$(dpkg-query --search "$file" 2>/dev/null); then
      echo "$name apt ${package%%:*}"
    elif package=$(rpm --query --file --queryformat '%{NAME}' "$file" 2>/dev/null); then
      echo "$name dnf $package"
    else
      echo $name
    fi
  done
)

packaged_programs() {
  program_owners | sed -n 's/^\([a-z]*\) [a-z]* \1$/\1/p'
}

plain_programs() {
  program_owners | sed '/ /d'
}

has_minor() {
  grep -v -e '^ *#' -e cri-o "$1" | grep -Eq "${2:-$MINOR_IN_URL}"
}

# for_minor MINOR rewrites standard input.
for_minor() {
  sed -E "/^ *#/b; /cri-o/b; s#$MINOR_IN_URL#/v$1/\1#g"
}

minor_repositories() {
  "${manager}_repositories" | while IFS= read -r file; do
    if [ -f "$file" ] && has_minor "$file"; then echo "$file"; fi
  done
}

# stage_packages VERSION MINOR
stage_packages() {
  manager=$(installer_kind) names=$(packaged_programs)
  exec 8>>"$RUN/staging"
  flock 8
  aim="$1 from $(for name in $names; do "${manager}_installed" "$name"; done | xargs)"
  [ "$(cat "$PACKAGES/aim" 2>/dev/null)" != "$aim" ] || return 0

  rm -rf "$PACKAGES"
  private_folder "$PACKAGES/new" "$PACKAGES/old" "$PACKAGES/work"
  minors=$({ echo "$2" && for name in $names; do "${manager}_installed" "$name"; done; } | cut -d . -f 1,2 | sort -u)
  "${manager}_download" "$1" "$minors" "$names" </dev/null >&2
  for name in $names; do stage_from_package "$name"; done
  rm -rf "$PACKAGES/work"
  echo "$2" >"$PACKAGES/minor"
  flush "$PACKAGES"
  echo "$aim" | write_file "$PACKAGES/aim"
}

# kubeadm runs long before the packages are installed. One that is on the target already is among the old.
stage_from_package() {
  staged=$(staged_path "$1")
  private_folder "${staged%/*}"
  for package in "$PACKAGES/new/$1"[_-][0-9]* "$PACKAGES/old/$1"[_-][0-9]*; do
    [ -f "$package" ] || continue
    "${manager}_archive" "$package" | tar -xO ".$(program_path "$1")" >"$staged.$$"
    chmod 755 "$staged.$$"
    mv -f "$staged.$$" "$staged"
    return
  done
  die "error: $manager has downloaded no package of $1"
}

# keep_packages SNAPSHOT
keep_packages() {
  [ -f "$PACKAGES/aim" ] || return 0
  manager=$(installer_kind)
  cp -al "$PACKAGES/old" "$1/packages"
  minor_repositories | keep_files "$1/files"
}

install_staged_packages() {
  [ -f "$PACKAGES/aim" ] || return 0
  install_packages "$PACKAGES/new"
  minor=$(cat "$PACKAGES/minor")
  # Someone may have added the new repository beside the old one.
  minor_repositories | while IFS= read -r file; do has_minor "$file" "/v$minor/" && echo "$file"; done | grep -q . && return
  minor_repositories | while IFS= read -r file; do
    cp -pL "$file" "$RUN/repository"
    for_minor "$minor" <"$file" >"$RUN/repository"
    replace_file "$RUN/repository" "$(readlink -f "$file")"
  done
}

# install_packages_of SNAPSHOT. Of a repository's file, only the minor goes back.
install_packages_of() {
  [ -d "$1/packages" ] || return 0
  install_packages "$1/packages"
  minor_repositories | while IFS= read -r file; do
    if [ -f "$1/files$file" ] && for_minor 0 <"$file" >"$RUN/repository" && for_minor 0 <"$1/files$file" | cmp -s - "$RUN/repository"; then
      replace_file "$1/files$file" "$(readlink -f "$file")"
    fi
  done
}

# install_packages FOLDER. The holds are noted first, so that they outlast a crash or a failure midway.
install_packages() {
  manager=$(installer_kind)
  set -- "$1"/*.*
  [ -f "$1" ] || return 0
  [ -f "$RUN/held" ] || "${manager}_held" | write_file "$RUN/held"
  if ! "${manager}_has" "$@"; then
    kubelet_hold
    "${manager}_install" "$@" </dev/null
  fi
  "${manager}_hold_again" "$@" </dev/null
  rm "$RUN/held"
}

# Both managers lock with fcntl, which /proc/locks shows by inode.
package_lock_holder() {
  manager=$(installer_kind)
  case $manager in apt | dnf) ;; *) return 0 ;; esac
  for lock in $("${manager}_locks"); do
    [ -f "$lock" ] || continue
    sed -n "s/^[0-9]*: POSIX .* WRITE \([0-9]*\) [0-9a-f:]*:$(stat -c %i "$lock") .*/\1/p" /proc/locks | while read -r pid; do
      if readlink "/proc/$pid/fd/"* 2>/dev/null | grep -qxF "$(readlink -f "$lock")"; then
        echo "holder=$(cat "/proc/$pid/comm") (process $pid)"
      fi
    done
  done | head -n 1
}
