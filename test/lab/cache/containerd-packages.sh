#!/usr/bin/env bash
# /mnt has Debian's package of containerd for each version that is given, oldest first.
# apt is offered only the newest, as Debian does it. The rpms have the same programs, and restart their service.
# shellcheck source=test/lab/cache/packaging.sh
source "$(dirname "$0")/packaging.sh"

mkdir /srv/deb
for version; do
  dpkg-deb --extract "/mnt/$version"/*.deb /tmp/files
  rm -r /tmp/files/usr/share /tmp/files/etc
  echo 'disabled_plugins = ["cri"]' | put 644 /etc/containerd/config.toml
  # Upstream's unit has no such line from containerd 2.
  [[ $version == 1.* ]] || sed -i /^LimitNOFILE/d /tmp/files/usr/lib/systemd/system/containerd.service
  SCRIPT='systemctl daemon-reload; systemctl restart containerd' make_rpm containerd.io "$version" /srv
  rm -r /tmp/files
done
cp "/mnt/$version"/*.deb /srv/deb
sign_rpms /srv
make_index /srv
