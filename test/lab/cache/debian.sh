#!/usr/bin/env bash
# Installs the root file system that all nodes share: debian.sh FOLDER
set -euo pipefail
root=$1

packages=(
  systemd systemd-sysv dbus openssh-server sudo
  ca-certificates curl procps kmod iproute2 iptables conntrack
  containerd runc containernetworking-plugins
  etcd-server etcd-client # packed into the etcd image
  libglib2.0-0t64 libyajl2 # for conmon and crun, which unlike the official builds are linked dynamically
)
debootstrap --variant=minbase --include="$(IFS=, && echo "${packages[*]}")" trixie "$root"

# A node has no kernel, devices or console of its own, so these would act on the host's.
masked=(
  systemd-sysctl.service systemd-modules-load.service systemd-binfmt.service systemd-udevd.service
  systemd-pstore.service proc-sys-fs-binfmt_misc.automount sys-kernel-debug.mount sys-kernel-tracing.mount
  fstrim.timer getty@.service console-getty.service
)
# These would ask questions, look for a network, or take the ports of kubeadm's etcd.
masked+=(systemd-firstboot.service apt-daily.timer apt-daily-upgrade.timer etcd.service)
systemctl() { chroot "$root" systemctl "$@"; }
systemctl mask "${masked[@]}"

for user in ops nosudo; do
  chroot "$root" useradd --create-home --shell /bin/bash "$user"
done
echo 'ops ALL=(ALL) NOPASSWD: ALL' >"$root/etc/sudoers.d/ops"
chmod 440 "$root/etc/sudoers.d/ops"

# Each node gets an identity of its own, and its own copy of /var, which should therefore be small.
rm -f "$root"/etc/ssh/ssh_host_* "$root"/etc/machine-id "$root"/var/lib/dbus/machine-id
rm -rf "$root"/var/cache/apt/* "$root"/var/lib/apt/lists/*
rm -f "$root/etc/resolv.conf" && touch "$root/etc/resolv.conf"
