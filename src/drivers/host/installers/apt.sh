# shellcheck shell=sh disable=SC2016

apt_repositories() {
  printf '%s\n' /etc/apt/sources.list /etc/apt/sources.list.d/*.list /etc/apt/sources.list.d/*.sources
}

apt_locks() {
  echo /var/lib/dpkg/lock-frontend /var/lib/dpkg/lock
}

# Prints nothing for a package that is not installed.
apt_installed() {
  dpkg-query --show --showformat '${db:Status-Status} ${Version}\n' "$1" 2>/dev/null | sed '/^not-installed/d; /^config-files/d; s/.* //'
}

apt_archive() {
  dpkg-deb --fsys-tarfile "$1"
}

# apt_with SOURCES PROGRAM ARGUMENT... reads that folder in place of the node's sources, and takes none of its locks or hooks.
apt_with() (
  sources=$1 tool=$2
  shift 2
  "$tool" -q -c "$PACKAGES/work/no-hooks.conf" -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$sources" -o "Dir::State::Lists=$PACKAGES/work/lists" \
    -o "Dir::Cache=$PACKAGES/work" -o Debug::NoLocking=1 -o APT::Get::List-Cleanup=0 -o Acquire::Retries=2 "$@"
)

# apt_download VERSION MINORS NAMES
apt_download() {
  work=$PACKAGES/work
  mkdir -p "$work/all" "$work/kubernetes" "$work/archives/partial"
  echo '#clear APT::Update;' >"$work/no-hooks.conf"
  cp -al /var/lib/apt/lists "$work" 2>/dev/null || cp -a /var/lib/apt/lists "$work"
  rm -rf "$work/lists/lock" "$work/lists/partial"
  mkdir "$work/lists/partial"
  apt_repositories | while IFS= read -r file; do
    [ -f "$file" ] || continue
    has_minor "$file" || { cp -L "$file" "$work/all" && continue; }
    for minor in $2; do for_minor "$minor" <"$file" | tee "$work/all/$minor-${file##*/}" >"$work/kubernetes/$minor-${file##*/}"; done
  done
  # The old minor's repository may be gone, and another may be down. What is missing shows below.
  if [ -n "$(ls "$work/kubernetes")" ]; then refreshed=kubernetes; else refreshed=all; fi
  apt_with "$work/$refreshed" apt-get update 2>&1 | sed '/unsandboxed/d; s/^[EW]:/error:/'

  wanted=
  for name in $3; do
    release=$(apt_with "$work/all" apt-cache madison "$name" | cut -d '|' -f 2 | tr -d ' ' | grep -m 1 "^$1-") ||
      die "error: no repository of apt has $name $1"
    wanted="$wanted $name=$release"
  done
  # shellcheck disable=SC2086 # several words
  apt_with "$work/all" apt-get install --yes --download-only --no-remove --no-install-recommends \
    --allow-change-held-packages --allow-downgrades $wanted 2>&1 | sed 's/^E:/error:/; s/^ *\(.* Depends:\)/error: \1/' | tee "$work/log"
  ! grep -q '^error:' "$work/log" || exit 1
  find "$work/archives" -maxdepth 1 -name '*.deb' -exec mv -t "$PACKAGES/new" {} +

  { echo "$3" && find "$PACKAGES/new" -name '*.deb' -exec dpkg-deb --field {} Package \;; } | sort -u | while read -r name; do
    release=$(apt_installed "$name")
    [ -z "$release" ] || (cd "$PACKAGES/old" && apt_with "$work/all" apt-get download "$name=$release") ||
      cp "/var/cache/apt/archives/${name}_${release}_"*.deb "$PACKAGES/old" ||
      die "error: a rollback needs $name $release, which no repository has: put its package into /var/cache/apt/archives"
  done
}

apt_held() {
  apt-mark showhold
}

apt_has() {
  for package; do
    [ "$(dpkg-query --show --showformat '${db:Status-Status} ${Version}' "$(dpkg-deb --field "$package" Package)" 2>/dev/null)" = \
      "installed $(dpkg-deb --field "$package" Version)" ] || return 1
  done
}

# With no sources, so that it installs these very files. needrestart would restart the runtime, or open a dialog.
apt_install() {
  export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
  [ -z "$(ls /var/lib/dpkg/updates)" ] || dpkg --force-confold --configure --pending || true
  shown apt-get -q -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts=- -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= \
    -o DPkg::Lock::Timeout=600 -o DPkg::Options::=--force-confdef -o DPkg::Options::=--force-confold \
    install --yes --reinstall --no-remove --no-install-recommends --allow-change-held-packages --allow-downgrades "$@"
}

# An install drops a hold. apt-mark does not wait for the lock.
apt_hold_again() {
  until apt_held | grep -vxFf - "$RUN/held" | xargs -r apt-mark hold; do
    [ -n "$(package_lock_holder)" ] || die 'error: cannot put the holds back'
    sleep 2
  done
}
