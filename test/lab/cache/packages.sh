#!/usr/bin/env bash
# The mirror's Kubernetes of each version that is given, in a repository for each minor.
# The kubelet's package restarts the kubelet, as Kubernetes' first packages did, and notes whether that worked.
# shellcheck source=test/lab/cache/packaging.sh
source "$(dirname "$0")/packaging.sh"

RESTART='if [ -d /run/systemd/system ]; then
  systemctl daemon-reload
  systemctl restart kubelet
  systemctl is-active kubelet >>/var/log/kubelet-after-package || true
fi'

put_program() {
  put 755 "/usr/bin/$1" <"/mnt/dl.k8s.io/release/v$version/bin/linux/amd64/$1"
}

for version; do
  repository=/srv/core:/stable:/v${version%.*}
  echo "$version" | put 644 /usr/share/cri-tools/version
  make_packages cri-tools "$version" "$repository"
  put_program kubectl
  make_packages kubectl "$version" "$repository"
  put_program kubeadm
  NEEDS="cri-tools >= ${version%.*}.0" make_packages kubeadm "$version" "$repository"
  put_program kubelet
  sed s,/usr/local/bin,/usr/bin, /tmp/kubelet.service | put 644 /usr/lib/systemd/system/kubelet.service
  printf '# %s\nKUBELET_EXTRA_ARGS=\n' "$version" | put 644 /etc/default/kubelet
  SCRIPT=$RESTART make_packages kubelet "$version" "$repository"
  sign_rpms "$repository"
  make_index "$repository"
done
