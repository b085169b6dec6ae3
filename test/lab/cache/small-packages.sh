#!/usr/bin/env bash
# Packages laid out as the real ones are, whose programs only print a version.
# shellcheck source=test/lab/cache/packaging.sh
source "$(dirname "$0")/packaging.sh"

put_program() {
  printf '#!/bin/sh\necho "%s v%s"\n' "${1##*/}" "$2" | put 755 "$1"
}

make_kubernetes() {
  echo "$1" | put 644 /usr/share/cri-tools/version
  make_packages cri-tools "$1" "$2"
  put_program /usr/bin/kubeadm "$1"
  NEEDS="cri-tools >= ${1%.*}.0" make_packages kubeadm "$1" "$2"
  put_program /usr/bin/kubelet "$1"
  echo "# $1" | put 644 /etc/default/kubelet
  SCRIPT="echo $1 >>/var/log/kubelet-script" make_packages kubelet "$1" "$2"
}

for version in 1.33.4 1.34.3; do
  repository=/srv/core:/stable:/v${version%.*}
  make_kubernetes $version "$repository"
  sign_rpms "$repository"
  make_index "$repository"

  repository=/srv/isv:/cri-o:/stable:/v${version%.*}
  put_program /usr/bin/crio $version
  put_program /usr/bin/pinns $version
  echo "# $version" | put 644 /usr/lib/systemd/system/crio.service
  put_program /usr/libexec/crio/runc $version
  for file in crio/crio.conf.d/10-crio.conf cni/net.d/10-crio-bridge.conflist crictl.yaml; do echo "# $version" | put 644 /etc/$file; done
  make_packages cri-o $version "$repository"
  sign_rpms "$repository"
  make_index "$repository"
done

# Its rpms have no signature, and the key that it offers to apt is another's.
repository=/srv/core:/stable:/v1.35
make_kubernetes 1.35.0 $repository
make_index $repository
mkdir -m 700 /tmp/stranger
gpg --homedir /tmp/stranger --batch --passphrase '' --quick-generate-key 'belay lab' ed25519 sign never
gpg --homedir /tmp/stranger --armor --export >$repository/deb/Release.key
