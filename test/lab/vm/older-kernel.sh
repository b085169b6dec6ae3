#!/usr/bin/env bash
# Copies the system to FOLDER/root, with Debian 12's kernel in place of its own, which lacks cgroup v1's memory
# controller. Its own kernel becomes an update, in the repository FOLDER/updates: older-kernel.sh SYSTEM FOLDER
set -euo pipefail
system=$1 root=$2/root updates=$2/updates
meta=linux-image-cloud-amd64

cp --archive "$system" "$root"
mount -t proc proc "$root/proc"
for shared in /dev /etc/resolv.conf /etc/hosts; do mount --bind "$shared" "$root$shared"; done
export DEBIAN_FRONTEND=noninteractive
sed 's/ trixie / bookworm /' "$root/etc/apt/sources.list" >"$root/etc/apt/sources.list.d/bookworm.list"
chroot "$root" apt-get update

# shellcheck disable=SC2016 # dpkg's own variable
mapfile -t own < <(chroot "$root" dpkg-query --show --showformat '${Package}\n' 'linux-image-[0-9]*-cloud-amd64')
chroot "$root" apt-get install --yes --no-install-recommends --allow-downgrades --purge "$meta/bookworm" "${own[@]/%/-}"
chroot "$root" apt-get clean
chroot "$root" apt-get install --yes --no-install-recommends --download-only "$meta/trixie"
mkdir "$updates"
cd "$updates"
for package in "$root"/var/cache/apt/archives/*.deb; do
  name=$(dpkg-deb --field "$package" Package).deb
  mv "$package" "$name"
  dpkg-deb --field "$name"
  printf 'Filename: %s\nSize: %s\nSHA256: %s\n\n' "$name" "$(stat -c %s "$name")" "$(sha256sum <"$name" | cut -c -64)"
done >Packages
rm -rf "$root"/var/cache/apt/* "$root"/var/lib/apt/lists/* "$root"/etc/apt/sources.list{,.d/*}
