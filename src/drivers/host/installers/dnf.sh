# shellcheck shell=sh

dnf_repositories() {
  printf '%s\n' /etc/yum.repos.d/*.repo
}

dnf_locks() {
  echo "$(rpm --eval '%{_dbpath}')/.rpm.lock"
}

dnf_installed() {
  ! rpm --query --quiet "$1" || rpm --query --queryformat '%{VERSION}-%{RELEASE}\n' "$1"
}

dnf_archive() {
  rpm2archive - <"$1" | gzip -d
}

# Kubernetes' own instructions exclude its packages, so that no update takes them by accident.
dnf_unhindered() {
  shown dnf --assumeyes --setopt='disable_excludes=all,*' --setopt=install_weak_deps=0 --disableplugin=versionlock "$@"
}

# dnf_download VERSION MINORS NAMES. dnf checks the signatures of what it only downloads, too.
dnf_download() {
  work=$PACKAGES/work
  dnf_repositories | while IFS= read -r file; do
    [ -f "$file" ] || continue
    has_minor "$file" || { cp -L "$file" "$work" && continue; }
    for minor in $2; do for_minor "$minor" <"$file" | sed "s/^\[\(.*\)\]/[\1-$minor]/" >"$work/$minor-${file##*/}"; done
  done
  wanted=$(for name in $3; do echo "$name-$1"; done)
  # shellcheck disable=SC2086 # several words
  dnf_fetch install "$PACKAGES/new" $wanted

  changing=$(echo "$3" && find "$PACKAGES/new" -name '*.rpm' -exec rpm --query --package --queryformat '%{NAME}\n' {} +)
  for name in $(echo "$changing" | sort -u); do
    [ -z "$(dnf_installed "$name")" ] || dnf_fetch reinstall "$PACKAGES/old" "$name" ||
      die "error: a rollback needs $name $(dnf_installed "$name"), which no repository has"
  done
}

# dnf_fetch install|reinstall FOLDER PACKAGE... dnf's next transaction deletes what it downloaded, unless that has moved.
dnf_fetch() (
  verb=$1 folder=$2
  shift 2
  if [ -n "$SCRATCH" ]; then
    # A rehearsal leaves no cache behind, and no key that dnf imports to check a signature.
    set -- --setopt="cachedir=$SCRATCH/dnf" --setopt="logdir=$SCRATCH/dnf" --setopt="persistdir=$SCRATCH/dnf" \
      --disableplugin=generate_completion_cache "$@"
    rpm --query --all gpg-pubkey >"$work/keys"
    trap 'rpm --query --all gpg-pubkey | grep -vxFf "$work/keys" | xargs -r rpm --erase' EXIT
  fi
  dnf_unhindered --setopt="reposdir=$work" --setopt='*.skip_if_unavailable=1' "$verb" --downloadonly --destdir "$work/rpms" "$@" &&
    find "$work" -name '*.rpm' -exec mv -t "$folder" {} +
)

# By name. dnf 4 lists `NAME-EPOCH:VERSION`, and dnf 5 `Package name: NAME`.
dnf_held() {
  dnf --quiet --disablerepo='*' versionlock list 2>/dev/null | sed -n 's/^Package name: //p; s/^\([^!#].*\)-[0-9]*:[0-9].*/\1/p'
}

dnf_has() {
  for package; do rpm --query --quiet "$(rpm --query --package "$package")" || return 1; done
}

dnf_install() {
  dnf_unhindered --disablerepo='*' install "$@"
}

# A lock names a version, so it moves with its package.
dnf_hold_again() {
  installed=$(rpm --query --package --queryformat '%{NAME}\n' "$@")
  for name in $(echo "$installed" | grep -xFf "$RUN/held"); do
    dnf --quiet --disablerepo='*' versionlock delete "$name"
    dnf --quiet --disablerepo='*' --setopt='disable_excludes=all,*' versionlock add "$name"
  done
}
