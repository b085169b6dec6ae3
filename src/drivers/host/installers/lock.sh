# shellcheck shell=dash
# Which process holds the package manager's lock.

# dpkg and rpm lock with fcntl, which /proc/locks shows by inode. zypper writes its PID into a file.
package_lock_holder() {
  local lock pid name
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
