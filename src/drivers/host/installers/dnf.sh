# shellcheck shell=dash
# Downloads and installs with dnf 4 or dnf 5. managers.sh describes the functions that it calls.
# needs: host/installers/rpm.sh host/installers/selection.sh

# An optional wrapper function through which dnf runs.
unset DNF_WITHIN

# dnf_unpack PACKAGE FOLDER
dnf_unpack() {
  rpm2archive - <"$1" | tar -xzf - -C "$2"
}

dnf_program() {
  if have dnf; then echo dnf; else echo dnf5; fi
}

is_dnf5() {
  case $(readlink -f "$(command -v "$(dnf_program)")") in */dnf5) ;; *) return 1 ;; esac
}

# Kubernetes' install guide excludes its packages from updates. In dnf 5, disable_excludes also lifts version locks.
# shellcheck disable=SC2086 # a function, or nothing
dnf_ignoring_locks() {
  set -- --assumeyes --setopt='disable_excludes=all,*' --setopt=install_weak_deps=0 "$@"
  is_dnf5 || set -- --disableplugin=versionlock "$@"
  logged ${DNF_WITHIN:-} "$(dnf_program)" "$@"
}

# dnf_download VERSION
dnf_download() {
  local name
  # shellcheck disable=SC2046 # several words
  dnf_fetch install $(for name in $PACKAGE_NAMES; do echo "$name-$1"; done) || die "error: dnf cannot download $(echo "$PACKAGE_NAMES" | xargs) $1"
  take_rpms "$PACKAGES/new"
}

# dnf_download_installed NAME RELEASE
dnf_download_installed() {
  dnf_fetch reinstall "$1" || die "error: a rollback needs $1 $2, which dnf cannot download"
  take_rpms "$PACKAGES/old"
}

# dnf_fetch install|reinstall PACKAGE... downloads below $WORK, and has dnf check signatures as it would for an install.
dnf_fetch() (
  verb=$1
  shift
  set -- --setopt="reposdir=$WORK/repositories" --setopt='*.skip_if_unavailable=1' "$@"
  if [ -n "$SCRATCH" ]; then
    # A rehearsal leaves no cache behind, and no key that dnf imports to check a signature.
    set -- --setopt="logdir=$SCRATCH/dnf" --setopt="persistdir=$SCRATCH/dnf" "$@"
    is_dnf5 || set -- --setopt="cachedir=$SCRATCH/dnf" --disableplugin=generate_completion_cache "$@"
    rpm_keys >"$WORK/keys" || exit
    # shellcheck disable=SC2154 # read sets key
    trap 'rpm_keys | grep -vxFf "$WORK/keys" | while read -r key; do rpmkeys --delete "$key" 2>/dev/null || rpm --erase "gpg-pubkey-$key"; done' EXIT
  fi
  if is_dnf5; then
    # dnf 5 checks no signatures on a plain download. A test transaction checks them, and runs no package scripts.
    DNF_WITHIN=hiding_offline_update
    dnf_ignoring_locks --setopt="cachedir=$WORK/cache" --setopt=keepcache=1 --setopt=tsflags=test "$verb" "$@"
  else
    dnf_ignoring_locks "$verb" --downloadonly --destdir "$WORK/rpms" "$@"
  fi
)

# Hides a pending offline update from dnf 5, since even a test transaction would cancel it.
hiding_offline_update() {
  # shellcheck disable=SC2016 # for that shell
  unshare --mount sh -ec '[ ! -d "$0" ] || mount -t tmpfs tmpfs "$0"; exec "$@"' /usr/lib/sysimage/libdnf5/offline "$@"
}

rpm_keys() {
  rpm --query --all --queryformat '%{VERSION}\n' gpg-pubkey
}

dnf_versionlock() {
  "$(dnf_program)" --quiet --disablerepo='*' --setopt='disable_excludes=all,*' versionlock "$@"
}

# dnf 4 lists `NAME-EPOCH:VERSION`, and needs a plugin for it. dnf 5 lists `Package name: NAME`, then `evr = VERSION`.
dnf_held() {
  local locks
  locks=$(dnf_versionlock list 2>&1) || case $locks in *'No such command'*) return 0 ;; *) die "error: $locks" ;; esac
  echo "$locks" | sed -n '/^Package name: /{s///;h;d;}; /^evr = /{g;p;d;}; s/^\([^!# ]*\)-[0-9]*:[0-9].*/\1/p'
}

dnf_install() {
  dnf_ignoring_locks --disablerepo='*' install "$@"
}

# A version lock names one version, so replace it with a lock on the newly installed version.
dnf_hold_again() {
  local name package
  for name in $(for package; do rpm_name "$package"; done | grep -xFf "$RUN/held"); do
    dnf_versionlock delete "$name"
    dnf_versionlock add "$name"
  done
}
