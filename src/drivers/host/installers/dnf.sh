# shellcheck shell=sh disable=SC2154
# dnf 4 and dnf 5.

dnf_repositories() {
  printf '%s\n' /usr/share/dnf5/repos.d/*.repo /etc/distro.repos.d/*.repo /etc/yum.repos.d/*.repo
}

dnf_installed() { rpm_installed "$@"; }
dnf_name() { rpm_name "$@"; }
dnf_files() { rpm_files "$@"; }
dnf_altered() { rpm_altered "$@"; }
dnf_is_edited() { rpm_is_edited "$@"; }
dnf_has() { rpm_has "$@"; }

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

# Kubernetes' own instructions exclude its packages. In dnf 5 the same setting lifts the version locks too.
# shellcheck disable=SC2086 # a function, or nothing
dnf_unhindered() {
  set -- --assumeyes --setopt='disable_excludes=all,*' --setopt=install_weak_deps=0 "$@"
  is_dnf5 || set -- --disableplugin=versionlock "$@"
  shown ${DNF_WITHIN:-} "$(dnf_program)" "$@"
}

# dnf_download VERSION
dnf_download() {
  # shellcheck disable=SC2046 # several words
  dnf_fetch install $(for name in $names; do echo "$name-$1"; done) || die "error: dnf cannot download $(echo "$names" | xargs) $1"
  take_rpms "$PACKAGES/new"
}

# dnf_download_installed NAME RELEASE
dnf_download_installed() {
  dnf_fetch reinstall "$1" || die "error: a rollback needs $1 $2, which dnf cannot download"
  take_rpms "$PACKAGES/old"
}

# dnf_fetch install|reinstall PACKAGE... downloads below $work, and has dnf check signatures as it would for an install.
dnf_fetch() (
  verb=$1
  shift
  set -- --setopt="reposdir=$work/repositories" --setopt='*.skip_if_unavailable=1' "$@"
  if [ -n "$SCRATCH" ]; then
    # A rehearsal leaves no cache behind, and no key that dnf imports to check a signature.
    set -- --setopt="logdir=$SCRATCH/dnf" --setopt="persistdir=$SCRATCH/dnf" "$@"
    is_dnf5 || set -- --setopt="cachedir=$SCRATCH/dnf" --disableplugin=generate_completion_cache "$@"
    rpm_keys >"$work/keys" || exit
    trap 'rpm_keys | grep -vxFf "$work/keys" | while read -r key; do rpmkeys --delete "$key" 2>/dev/null || rpm --erase "gpg-pubkey-$key"; done' EXIT
  fi
  if is_dnf5; then
    # dnf 5 checks no signature of what it only downloads. A test of the transaction does, and runs no script.
    DNF_WITHIN=sparing_offline_update
    dnf_unhindered --setopt="cachedir=$work/cache" --setopt=keepcache=1 --setopt=tsflags=test "$verb" "$@"
  else
    dnf_unhindered "$verb" --downloadonly --destdir "$work/rpms" "$@"
  fi
)

# Even the test of a transaction would cancel an update that waits for the next boot.
sparing_offline_update() {
  # shellcheck disable=SC2016 # for that shell
  unshare --mount sh -ec '[ ! -d "$0" ] || mount -t tmpfs tmpfs "$0"; exec "$@"' /usr/lib/sysimage/libdnf5/offline "$@"
}

rpm_keys() {
  rpm --query --all --queryformat '%{VERSION}\n' gpg-pubkey
}

dnf_versionlock() {
  "$(dnf_program)" --quiet --disablerepo='*' --setopt='disable_excludes=all,*' versionlock "$@"
}

# By name. dnf 4 lists `NAME-EPOCH:VERSION`, and needs a plugin for it. dnf 5 lists `Package name: NAME`, then `evr = VERSION`.
dnf_held() {
  locks=$(dnf_versionlock list 2>&1) || case $locks in *'No such command'*) return 0 ;; *) die "error: $locks" ;; esac
  echo "$locks" | sed -n '/^Package name: /{s///;h;d;}; /^evr = /{g;p;d;}; s/^\([^!# ]*\)-[0-9]*:[0-9].*/\1/p'
}

dnf_install() {
  dnf_unhindered --disablerepo='*' install "$@"
}

# A lock names a version, so it moves with its package.
dnf_hold_again() {
  for name in $(for package; do rpm_name "$package"; done | grep -xFf "$RUN/held"); do
    dnf_versionlock delete "$name"
    dnf_versionlock add "$name"
  done
}
