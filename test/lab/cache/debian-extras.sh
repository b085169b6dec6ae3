#!/usr/bin/env bash
# Copies the nodes' root file system, and adds what only some scenarios need: debian-extras.sh BASE FOLDER PACKAGE...
set -euo pipefail
base=$1 root=$2 packages=("${@:3}")

cp --archive "$base/." "$root"
mount --bind /dev "$root/dev"
mount -t proc proc "$root/proc"
mount --bind /etc/resolv.conf "$root/etc/resolv.conf"
[[ ! -f $root/etc/hosts ]] || mount --bind /etc/hosts "$root/etc/hosts"

printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d"
[[ ${packages[0]} != --target-release=sid ]] || sed -i 'p; s/ trixie / sid /' "$root/etc/apt/sources.list"
# As the host's apt does, whose mirror of the unstable suite may be a snapshot.
check=true
eval "$(apt-config shell check Acquire::Check-Valid-Until/b)"
chroot "$root" apt-get -o "Acquire::Check-Valid-Until=$check" update
DEBIAN_FRONTEND=noninteractive chroot "$root" apt-get install --yes --no-install-recommends "${packages[@]}"
chroot "$root" systemctl mask nginx.service dnf-makecache.timer
# Docker must not start before the lab has configured it.
rm -f "$root"/etc/systemd/system/*.wants/docker.*
rm -rf "$root"/usr/sbin/policy-rc.d "$root"/var/cache/apt/* "$root"/var/lib/apt/lists/*

[[ -e $root/usr/bin/rpm ]] || exit 0
# Debian's rpm is meant for building: it has no database of the system's, and dnf knows no release.
mkdir -p "$root/etc/rpm" "$root/etc/dnf/vars" "$root/etc/yum.repos.d"
echo '%_dbpath /var/lib/rpm' >"$root/etc/rpm/macros"
echo 9 >"$root/etc/dnf/vars/releasever"
