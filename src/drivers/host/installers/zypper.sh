# shellcheck shell=dash
# Downloads and installs with zypper. managers.sh describes the functions that it calls.
# needs: host/installers/rpm.sh host/installers/selection.sh

# zypper_unpack PACKAGE FOLDER. SUSE builds rpm without rpm2archive.
zypper_unpack() {
  rpm2cpio "$1" | (cd "$2" && cpio --extract --make-directories --unconditional --quiet)
}

# Runs zypper with the package locks ignored, and leaves the lock file as it is. Statuses 102, 103 and 106 are only
# informational, such as that a repository was skipped.
zypper_ignoring_locks() {
  { [ ! -f /etc/zypp/zypp.conf ] || cat /etc/zypp/zypp.conf; } >"$RUN/zypp.conf"
  printf '\n%s\n' '[main]' 'locksfile.apply = false' >>"$RUN/zypp.conf"
  logged env "ZYPP_CONF=$RUN/zypp.conf" ZYPP_LOCK_TIMEOUT=600 zypper --non-interactive "$@" ||
    case $? in 102 | 103 | 106) ;; *) return 1 ;; esac
}

# Runs zypper with the private repositories, and with none of the node's caches or locks.
zypper_staging() (
  export ZYPP_LOCKFILE_ROOT="$WORK" ZYPP_LOGFILE="$WORK/zypper.log"
  zypper_ignoring_locks --reposd-dir "$WORK/repositories" --cache-dir "$WORK/cache" --pkg-cache-dir "$WORK/rpms" "$@"
)

zypper_fetch() {
  zypper_staging --no-refresh install --download-only --no-recommends --oldpackage --no-force-resolution "$@"
}

# zypper_download VERSION. The old minor's repository may be gone. That matters only if a package is then missing.
zypper_download() {
  local name
  zypper_staging refresh || true
  # shellcheck disable=SC2046 # several words
  zypper_fetch $(for name in $PACKAGE_NAMES; do echo "$name=$1"; done) || die "error: zypper cannot download $(echo "$PACKAGE_NAMES" | xargs) $1"
  take_rpms "$PACKAGES/new"
}

# zypper_download_installed NAME RELEASE
zypper_download_installed() {
  zypper_fetch --force "$1=$2" || die "error: a rollback needs $1 $2, which zypper cannot download"
  take_rpms "$PACKAGES/old"
}

# zypper gets no repositories, so that it installs exactly these files. Staging has verified them, and the packages of
# a signed repository need no signature of their own.
zypper_install() {
  mkdir -p "$RUN/zypp/none"
  zypper_ignoring_locks --reposd-dir "$RUN/zypp/none" --cache-dir "$RUN/zypp/cache" --no-refresh \
    install --no-recommends --oldpackage --force --no-force-resolution --allow-unsigned-rpm "$@"
}
