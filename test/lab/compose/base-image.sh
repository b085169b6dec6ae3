#!/usr/bin/env bash
# Makes FOLDER/root.tar, which stands in for Node's slim image: base-image.sh FOLDER CHECKOUT
# A lab host has no internet, so the image also holds what the Dockerfile asks of apt and npm.
set -euo pipefail
folder=$1 checkout=$2
root=$folder/root

install_from_conda() {
  micromamba create --yes --quiet --always-copy --override-channels --channel conda-forge \
    --prefix "$root$1" --relocate-prefix "$1" "${@:2}"
}

debootstrap --variant=minbase bookworm "$root"
chroot "$root" useradd --uid 1000 --create-home node
install_from_conda /opt/node nodejs=24.11.1
ln -s /opt/node/bin/{node,npm} "$root/usr/local/bin"
# Not on PATH, so that belay's image cannot come to depend on them.
install_from_conda /opt/services postgresql=16.10 temporalio-cli=1.7.0

mkdir "$folder/project"
cp "$checkout"/package{,-lock}.json "$folder/project"
npm ci --prefix "$folder/project" --cache "$root/opt/npm-cache" --ignore-scripts --no-audit --no-fund

cp /etc/resolv.conf /etc/hosts "$root/etc"
chroot "$root" apt-get update
chroot "$root" apt-get clean
chroot "$root" apt-get install --yes --download-only --no-install-recommends ca-certificates openssh-client busybox
mkdir "$root/opt/debs"
mv "$root"/var/cache/apt/archives/*.deb "$root/opt/debs"
(cd "$root/opt/debs" && for file in *.deb; do
  dpkg-deb --field "$file"
  printf 'Filename: ./%s\nSize: %s\nSHA256: %s\n\n' "$file" "$(stat -c %s "$file")" "$(sha256sum <"$file" | cut -d' ' -f1)"
done) >"$root/opt/debs/Packages"
dpkg-deb --extract "$root"/opt/debs/busybox_*.deb "$root/opt/busybox"
echo 'deb [trusted=yes] file:/opt/debs ./' >"$root/etc/apt/sources.list"

rm -rf "$root"/var/lib/apt/lists/* "$root"/var/cache/apt/*.bin
tar --create --file "$folder/root.tar" --directory "$root" .
rm -rf "$root" "$folder/project"
