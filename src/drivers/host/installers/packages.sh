# shellcheck shell=sh disable=SC2154
# Programs as packages. apt.sh, dnf.sh and zypper.sh each give the functions that are called as ${manager}_NAME.
# Staging downloads with a private copy of the repository list; the node's own changes only with the packages.

# pkgs.k8s.io and its mirrors have a repository for each minor, and so has CRI-O.
MINOR_IN_URL='/v1\.[0-9]+/(deb|rpm)'

# of_kubernetes FUNCTION [ARGUMENT...] calls a function below for Kubernetes' packages, as of_runtime does for the
# runtime's. OTHER_LINES has sed pass over the repositories whose minor does not follow these packages.
of_kubernetes() {
  manager=$(installer_kind) names=$(packaged_programs)
  PACKAGES=$RUN/packages OTHER_LINES=/cri-o/b HOLD_UNITS='unit_hold kubelet'
  "$@"
}

# package_of FILE prints `MANAGER PACKAGE`, or nothing where no package has the file.
package_of() {
  if have dpkg-query; then
    if said=$(dpkg-query --search "$1" 2>&1); then
      # Warnings and diversions come first.
      said=${said##*"$NL"}
      echo "apt ${said%%[:,]*}" && return
    fi
    case $said in *'no path found'*) ;; *) unknown "dpkg-query cannot tell whose $1 is" ;; esac
  fi
  have rpm || return 0
  if said=$(rpm --query --file --queryformat '\n%{NAME}' "$1" 2>&1); then
    echo "$(rpm_manager) ${said##*"$NL"}"
  else
    case $said in *'cannot open Packages'*) ;; *'is not owned'* | *'No such file'*) return 0 ;; esac
    unknown "rpm cannot tell whose $1 is"
  fi
}

# A line for each program that is installed: `NAME`, or `NAME MANAGER PACKAGE`. Asking is slow, so OWNERS may hold the answer.
program_owners() (
  [ -z "${OWNERS:-}" ] || { echo "$OWNERS" && return; }
  for name in kubeadm kubectl kubelet; do
    file=$(program_path $name)
    [ -n "$file" ] || continue
    owner=$(package_of "$file")
    # No driver installs an rpm without dnf or zypper.
    case $owner in 'rpm '*) owner='rpm -' ;; esac
    echo "$name${owner:+ $owner}"
  done
)

packaged_programs() {
  program_owners | while read -r program owner; do [ "${owner#* }" != "$program" ] || echo "$program"; done
}

plain_programs() {
  program_owners | while read -r program owner; do [ -n "$owner" ] || echo "$program"; done
}

# minor_lines FILE [PATTERN]
minor_lines() {
  sed -nE "/^ *#/b; $OTHER_LINES; \\#${2:-$MINOR_IN_URL}#p" "$1"
}

has_minor() {
  [ -n "$(minor_lines "$@")" ]
}

# for_minor MINOR rewrites standard input.
for_minor() {
  sed -E "/^ *#/b; $OTHER_LINES; s#$MINOR_IN_URL#/v$1/\1#g"
}

minor_repositories() {
  "${manager}_repositories" | while IFS= read -r file; do
    if [ -f "$file" ] && has_minor "$file"; then echo "$file"; fi
  done
}

# copy_repositories FOLDER MINORS. One that has a minor is copied for each of these, under a name of its own.
copy_repositories() {
  mkdir -p "$1"
  "${manager}_repositories" | while IFS= read -r file; do
    [ -f "$file" ] || continue
    has_minor "$file" || { cp -L "$file" "$1" && continue; }
    for minor in $2; do for_minor "$minor" <"$file" | sed "s/^\[\(.*\)\]/[\1-$minor]/" >"$1/minor-$minor-${file##*/}"; done
  done
}

# stage_packages VERSION MINOR
stage_packages() {
  exec 8>>"$RUN/staging"
  flock 8
  installed=$(for name in $names; do "${manager}_installed" "$name" || exit; done)
  aim="$1 from $(echo "$installed" | xargs)"
  [ ! -f "$PACKAGES/aim" ] || [ "$(cat "$PACKAGES/aim")" != "$aim" ] || return 0

  rm -rf "$PACKAGES"
  work=$PACKAGES/work
  private_folder "$PACKAGES/new" "$PACKAGES/old" "$work"
  copy_repositories "$work/repositories" "$(printf '%s\n' "$2" "$installed" | sed 's/^[0-9]*://' | cut -d . -f 1,2 | sort -u)"
  "${manager}_download" "$1" </dev/null >&2
  changing=$(for package in "$PACKAGES/new"/*.*; do [ ! -f "$package" ] || "${manager}_name" "$package" || exit; done)
  # shellcheck disable=SC2086 # several words
  for changed in $(printf '%s\n' $names $changing | sort -u); do
    release=$("${manager}_installed" "$changed")
    [ -z "$release" ] || "${manager}_download_installed" "$changed" "$release" </dev/null >&2
  done
  rm -rf "$work"
  echo "$2" >"$PACKAGES/minor"
  flush "$PACKAGES"
  echo "$aim" | write_file "$PACKAGES/aim"
}

# staged_package NAME. One that is on the target already is among the old.
staged_package() {
  for package in "$PACKAGES/new/$1"[_-][0-9]* "$PACKAGES/old/$1"[_-][0-9]*; do
    if [ -f "$package" ]; then echo "$package" && return; fi
  done
  die "error: $manager has downloaded no package of $1"
}

# stage_kubernetes VERSION MINOR. kubeadm runs long before the packages are installed.
stage_kubernetes() {
  stage_packages "$@"
  for name in $names; do
    staged=$(staged_path "$name") package=$(staged_package "$name")
    if [ ! -f "$staged" ] || [ ! -f "$PACKAGES/$name.staged" ]; then stage_from_package "$name"; fi
    trust_staged "$staged"
  done
}

stage_from_package() {
  private_folder "${staged%/*}" "$PACKAGES/work"
  "${manager}_unpack" "$package" "$PACKAGES/work"
  # A copy, unlike a moved file, takes the SELinux label of its new folder.
  cp "$PACKAGES/work$(program_path "$1")" "$staged.$$"
  chmod 755 "$staged.$$"
  flush "$staged.$$"
  mv -f "$staged.$$" "$staged"
  rm -rf "$PACKAGES/work"
  touch "$PACKAGES/$1.staged"
}

# keep_packages SNAPSHOT
keep_packages() {
  [ ! -f "$RUN/packages/aim" ] || of_kubernetes keep_installed "$1"
}

install_staged_packages() {
  [ ! -f "$RUN/packages/aim" ] || of_kubernetes install_new
}

# install_packages_of SNAPSHOT
install_packages_of() {
  [ ! -d "$1/packages" ] || of_kubernetes install_kept "$1"
}

# keep_installed FOLDER keeps what install_new will replace. What an earlier attempt has kept stays.
keep_installed() {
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

# install_kept FOLDER. Only belay's own change to a keyring or a repository's file is undone.
install_kept() {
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

# install_packages FOLDER. The holds are noted first, so that they outlast a crash or a failure midway.
install_packages() {
  set -- "$1"/*.*
  [ -f "$1" ] || return 0
  if [ ! -f "$RUN/held" ]; then
    held=$("${manager}_held")
    printf '%s' "${held:+$held$NL}" | write_file "$RUN/held"
  fi
  if ! "${manager}_has" "$@"; then
    $HOLD_UNITS
    "${manager}_install" "$@" </dev/null
  fi
  "${manager}_hold_again" "$@" </dev/null
  rm "$RUN/held"
}

# dpkg and rpm lock with fcntl, which /proc/locks shows by inode. zypper writes its process into a file.
package_lock_holder() {
  {
    for lock in /var/lib/dpkg/lock-frontend /var/lib/dpkg/lock /var/lib/rpm/.rpm.lock /usr/lib/sysimage/rpm/.rpm.lock; do
      [ -f "$lock" ] || continue
      sed -n "s/^[0-9]*: POSIX .* WRITE \([0-9]*\) [0-9a-f:]*:$(stat -c %i "$lock") .*/\1/p" /proc/locks | while read -r pid; do
        if readlink "/proc/$pid/fd/"* 2>/dev/null | grep -qxF "$(readlink -f "$lock")"; then echo "$pid"; fi
      done
    done
    [ ! -s /run/zypp.pid ] || cat /run/zypp.pid
  } | {
    read -r pid || true
    if [ -n "$pid" ] && read -r name 2>/dev/null <"/proc/$pid/comm"; then echo "holder=$name (process $pid)"; fi
  }
}
