# shellcheck shell=sh disable=SC2016,SC2154

apt_repositories() {
  printf '%s\n' /etc/apt/sources.list /etc/apt/sources.list.d/*.list /etc/apt/sources.list.d/*.sources
}

# Prints nothing for a package that is not installed, which dpkg-query answers with status 1.
apt_installed() {
  state=$(dpkg-query --show --showformat '${db:Status-Status} ${Version}\n' "$1" 2>/dev/null) || [ $? = 1 ] ||
    unknown "dpkg-query cannot tell whether $1 is installed"
  echo "$state" | sed '/^not-installed/d; /^config-files/d; /^$/d; s/.* //'
}

apt_name() {
  dpkg-deb --field "$1" Package
}

apt_files() {
  sure dpkg-query --listfiles "$@"
}

# Prints a line that ends in its path for each file that was edited or deleted.
apt_altered() {
  holds dpkg --verify "$@" || true
}

# apt_is_edited NAME FILE reads that one file only. It goes by the file's name, as /lib may be /usr/lib.
apt_is_edited() {
  sum=$(dpkg-query --control-show "$1" md5sums 2>/dev/null | sed -n "s|  .*/${2##*/}\$||p")
  [ ${#sum} = 32 ] && [ "$(sure md5sum <"$2")" != "$sum  -" ]
}

# apt_unpack PACKAGE FOLDER
apt_unpack() {
  dpkg-deb --extract "$1" "$2"
}

# apt_with SOURCES PROGRAM ARGUMENT... reads that folder in place of the node's sources, and takes none of its locks or hooks.
apt_with() (
  sources=$1 tool=$2
  shift 2
  with_renewed_keyrings "$tool" -q -c "$work/no-hooks.conf" -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$sources" \
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o Debug::NoLocking=1 -o APT::Get::List-Cleanup=0 -o Acquire::Retries=2 "$@"
)

# apt_download VERSION
apt_download() {
  apt_update
  wanted=
  for name in $names; do
    releases=$(apt_with "$work/repositories" apt-cache madison "$name" | cut -d '|' -f 2 | tr -d ' ' && apt_installed "$name")
    # As in 1.34.3-1.1, 1.7.24~ds1-6, 2.1.9+ds1-5 and 5:28.1.1-1~ubuntu.24.04~noble.
    release=$(echo "$releases" | grep -vE '~(alpha|beta|rc)' | grep -m 1 -E "^([0-9]+:)?$(echo "$1" | sed 's/\./\\./g')([-+~]|\$)") ||
      apt_lacks "$name $1; it has $(echo "$releases" | sed 's/^[0-9]*://; s/[-+~].*//' | sort -urV | head -n 5 | xargs)"
    wanted="$wanted $name=$release"
  done
  # shellcheck disable=SC2086 # several words
  if ! apt_with "$work/repositories" apt-get install --yes --download-only --no-remove --no-install-recommends \
    --allow-change-held-packages --allow-downgrades $wanted >"$work/log" 2>&1; then
    sed 's/^E:/error:/; s/^ *\(.* \(Depends\|Breaks\|Conflicts\):\)/error: \1/' "$work/log"
    exit 1
  fi
  find "$work/archives" -maxdepth 1 -name '*.deb' -exec mv -t "$PACKAGES/new" {} +
}

# The old minor's repository may be gone, and another may be down. That matters only if a package is then missing.
apt_update() {
  mkdir -p "$work/minors" "$work/archives/partial"
  echo '#clear APT::Update;' >"$work/no-hooks.conf"
  cp -al /var/lib/apt/lists "$work" 2>/dev/null || cp -a /var/lib/apt/lists "$work"
  rm -rf "$work/lists/lock" "$work/lists/partial"
  mkdir "$work/lists/partial"
  if cp "$work/repositories"/minor-* "$work/minors" 2>/dev/null; then refreshed=minors; else refreshed=repositories; fi
  apt_with "$work/$refreshed" apt-get update >"$work/update" 2>&1 || true
}

# apt_lacks WHAT ends with apt's reasons for each repository that it could not read. They are below each `Err:`.
apt_lacks() {
  sed -nE '/^Err:/{N; s/^Err:[0-9]+ (.*)\n */error: \1: /; s/Sub-process .* error message is: //; s/ +/ /g; p;}' "$work/update" >&2
  sed -n 's/^E: \(.* Release file.*\)/error: E: \1/p' "$work/update" >&2
  if grep -qE '^[EW]: .*(GPG error|signature verification)' "$work/update"; then
    die "error: apt refuses the signature of a repository, and in the others it finds no $1"
  fi
  die "error: no repository of apt has $1"
}

# apt_download_installed NAME RELEASE. Debian and Ubuntu drop a release from their repositories when the next one comes.
apt_download_installed() {
  (cd "$PACKAGES/old" && apt_with "$work/repositories" apt-get download "$1=$2" >"$work/log" 2>&1) ||
    cp "/var/cache/apt/archives/${1}_$(echo "$2" | sed s/:/%3a/)_"*.deb "$PACKAGES/old" 2>/dev/null ||
    if can_repack "$1"; then repack "$1" "$PACKAGES/old"; else
      apt_lacks "$1 $2, which a rollback needs: put its package into /var/cache/apt/archives"
    fi
}

apt_held() {
  apt-mark showhold
}

apt_has() {
  for package; do
    [ "$(dpkg-query --show --showformat '${db:Status-Status} ${Version}' "$(apt_name "$package")" 2>/dev/null)" = \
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
