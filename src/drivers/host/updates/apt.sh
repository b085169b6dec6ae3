# shellcheck shell=dash
# The system's updates, with apt. Pins choose the versions, and `upgrade` installs them. Unlike `install`, that keeps
# holds, and the marks by which apt later removes old kernels.
# needs: host/installers/apt.sh host/installers/selection.sh host/shell/look.sh

# apt_here PROGRAM ARGUMENT... runs apt on belay's own lists, downloads and pins. With recommends, apt would
# keep back an update whose new package recommends one that it cannot have, as Debian's kernel does AppArmor.
apt_here() (
  tool=$1
  shift
  "$tool" -q -o APT::Install-Recommends=false -o "Dir::State::Lists=$WORK/lists" -o "Dir::Cache=$WORK" -o "Dir::Etc::Preferences=$WORK/pins" "$@"
)

# apt_pin PACKAGE PIN PRIORITY. The first pin that matches counts.
apt_pin() {
  printf 'Package: %s\nPin: %s\nPin-Priority: %s\n\n' "$@"
}

# Starts from the node's lists, so that only what has changed is downloaded.
apt_refresh() {
  mkdir -p "$WORK/archives/partial"
  rm -rf "$WORK/lists"
  cp -a /var/lib/apt/lists "$WORK"
  mkdir -p "$WORK/lists/partial"
  echo '#clear APT::Update;' >"$WORK/no-hooks.conf"
  apt_here apt-get -c "$WORK/no-hooks.conf" -o Acquire::Retries=2 -o APT::Update::Error-Mode=any update >"$WORK/update" 2>&1 ||
    grep -E '^[EW]: ' "$WORK/update" | grep -v -e 'Some index files' -e 'performed unsandboxed' | sed 's/^/unread=/'
}

# apt_would_install [install ARGUMENT...] prints `NAME VERSION` for each package that an upgrade, or else that
# command, would install. That includes one that an earlier install left unconfigured.
apt_would_install() {
  [ $# -gt 0 ] || set -- --fix-broken --with-new-pkgs upgrade
  apt_here apt-get --simulate --no-remove "$@" >"$WORK/log" 2>&1 || die "$(sed 's/^E:/error:/' "$WORK/log")"
  sed -nE 's/^Conf ([^ ]+) \(([^ ]+) .*/\1 \2/p' "$WORK/log" | sort -u
}

# The site's pins, with no later version of a kept package.
apt_site_pins() {
  local name
  while read -r name; do apt_pin "$name" 'version *' -1; done <"$WORK/kept"
  [ ! -f /etc/apt/preferences ] || { cat /etc/apt/preferences && echo; }
}

# apt_list_updates all|security
apt_list_updates() {
  apt_site_pins >"$WORK/pins"
  apt_refresh
  apt_here apt-cache policy >"$WORK/policy"
  yes_if knowsSecurity grep -q '[ ,]a=[^,]*-security' "$WORK/policy"
  apt_would_install >"$WORK/found"
  if [ "$1" = all ]; then apt_kept_back; else apt_keep_security; fi
  sed 's/^/update=/' "$WORK/found"
}

# Prints the updates that the last simulation has left out, except those that the site holds.
apt_kept_back() {
  or_unknown apt-mark showhold >"$WORK/held"
  sed -n '/^The following packages have been kept back:/,/^[^ ]/s/^ //p' "$WORK/log" | tr -s ' ' '\n' |
    { yes_or_no grep -vxFf "$WORK/held" || true; } | sed -n 's/^./keptBack=&/p'
}

# Narrows the found updates to the packages that a security suite updates too. The site's pins still choose the versions.
apt_keep_security() {
  local names
  {
    # Below the installed version's 100, another suite can still bring a package that a security update needs.
    apt_pin '*' 'release a=*-security' 500
    apt_pin '*' 'release a=now' 100
    apt_pin '*' 'release *' 1
  } >>"$WORK/pins"
  apt_would_install >"$WORK/secure"
  apt_kept_back
  names=$(cut -d ' ' -f 1 "$WORK/found" "$WORK/secure" | sort | uniq -d)
  apt_site_pins >"$WORK/pins"
  # shellcheck disable=SC2086 # several words
  apt_would_install install --only-upgrade $names >"$WORK/found"
}

# Prints the planned updates that the node lacks. Unattended upgrades may have brought a later version meanwhile, which
# may need other new packages. So a new package counts only through the one that needs it.
apt_lacking() {
  local name version state
  while read -r name version; do
    state=$(dpkg-query --show --showformat '${db:Status-Status} ${Version}\n' "$name" 2>/dev/null) || [ $? = 1 ] ||
      unknown "dpkg-query cannot tell whether $name is installed"
    state=$(first_line "$state")
    case ${state%% *} in
    '' | not-installed | config-files) ;;
    installed) dpkg --compare-versions "${state#* }" ge "$version" || echo "$name $version" ;;
    *) echo "$name $version" ;;
    esac
  done <"$WORK/planned"
}

apt_download_updates() {
  local name version gone
  {
    while read -r name version; do apt_pin "$name" "version $version" 990; done <"$WORK/planned"
    apt_pin '*' 'release a=now' 100
    apt_pin '*' 'release *' -1
  } >"$WORK/pins"
  apt_refresh >&2
  apt_would_install >"$WORK/offered"
  gone=$(apt_lacking | grep -vxFf "$WORK/offered" | head -n 5 | xargs)
  [ -z "$gone" ] || die "error: apt no longer offers $gone"
  gone=$(grep -vxFf "$WORK/planned" "$WORK/offered" | head -n 5 | xargs)
  [ -z "$gone" ] || die "error: apt would also install $gone, which the plan does not list"
  apt_here apt-get -o Debug::NoLocking=1 -o Acquire::Retries=2 --yes --download-only --fix-broken --with-new-pkgs --no-remove upgrade >&2
}

apt_install_updates() {
  local lacking
  apt_prepare_install
  logged apt_here apt-get -o DPkg::Lock::Timeout=600 -o DPkg::Options::=--force-confdef -o DPkg::Options::=--force-confold \
    --yes --no-download --fix-broken --with-new-pkgs --no-remove upgrade
  lacking=$(apt_lacking | head -n 5 | xargs)
  [ -z "$lacking" ] || die "error: apt has not installed $lacking"
}
