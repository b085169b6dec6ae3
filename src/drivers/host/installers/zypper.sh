# shellcheck shell=sh disable=SC2154

zypper_repositories() {
  printf '%s\n' /etc/zypp/repos.d/*.repo
}

zypper_installed() { rpm_installed "$@"; }
zypper_name() { rpm_name "$@"; }
zypper_files() { rpm_files "$@"; }
zypper_altered() { rpm_altered "$@"; }
zypper_is_edited() { rpm_is_edited "$@"; }
zypper_has() { rpm_has "$@"; }

# zypper_unpack PACKAGE FOLDER. SUSE builds rpm without rpm2archive.
zypper_unpack() {
  rpm2cpio "$1" | (cd "$2" && cpio --extract --make-directories --unconditional --quiet)
}

# The locks stay in their file, and only this run passes over them. Statuses 102 to 106 are notices, such as of a
# repository that was skipped, but 104 says that a package was not found.
zypper_unhindered() {
  { [ ! -f /etc/zypp/zypp.conf ] || cat /etc/zypp/zypp.conf; } >"$RUN/zypp.conf"
  printf '\n%s\n' '[main]' 'locksfile.apply = false' >>"$RUN/zypp.conf"
  shown env "ZYPP_CONF=$RUN/zypp.conf" ZYPP_LOCK_TIMEOUT=600 zypper --non-interactive "$@" ||
    case $? in 102 | 103 | 106) ;; *) return 1 ;; esac
}

# With the private repositories, and with none of the node's caches or locks.
zypper_staging() (
  export ZYPP_LOCKFILE_ROOT="$work" ZYPP_LOGFILE="$work/zypper.log"
  zypper_unhindered --reposd-dir "$work/repositories" --cache-dir "$work/cache" --pkg-cache-dir "$work/rpms" "$@"
)

zypper_fetch() {
  zypper_staging --no-refresh install --download-only --no-recommends --oldpackage --no-force-resolution "$@"
}

# zypper_download VERSION. The old minor's repository may be gone. That matters only if a package is then missing.
zypper_download() {
  zypper_staging refresh || true
  # shellcheck disable=SC2046 # several words
  zypper_fetch $(for name in $names; do echo "$name=$1"; done) || die "error: zypper cannot download $(echo "$names" | xargs) $1"
  take_rpms "$PACKAGES/new"
}

# zypper_download_installed NAME RELEASE
zypper_download_installed() {
  zypper_fetch --force "$1=$2" || die "error: a rollback needs $1 $2, which zypper cannot download"
  take_rpms "$PACKAGES/old"
}

# With no repositories, so that it installs these very files. Staging has verified them, and those of a signed
# repository need no signature of their own.
zypper_install() {
  mkdir -p "$RUN/zypp/none"
  zypper_unhindered --reposd-dir "$RUN/zypp/none" --cache-dir "$RUN/zypp/cache" --no-refresh \
    install --no-recommends --oldpackage --force --no-force-resolution --allow-unsigned-rpm "$@"
}

# Its locks are never lifted.
zypper_held() { :; }

zypper_hold_again() { :; }
