#!/usr/bin/env bash
# Copies the nodes' root file system, and adds what a machine with its own kernel needs: system.sh BASE FOLDER
set -euo pipefail
base=$1 root=$2

packages=(
  linux-image-cloud-amd64 initramfs-tools zstd udev e2fsprogs grub-pc-bin grub2-common
  selinux-policy-default adduser fapolicyd
)

cp --archive "$base/." "$root"
# Every module in the initial file system would have to be unpacked under emulation, at each boot.
install -D -m 644 /dev/stdin "$root/etc/initramfs-tools/conf.d/lab" <<<'MODULES=list'
install -D -m 644 /dev/stdin "$root/usr/share/initramfs-tools/modules.d/lab" <<<$'virtio_pci\nvirtio_blk\next4'

mount -t proc proc "$root/proc"
touch "$root/etc/hosts"
for shared in /dev /etc/resolv.conf /etc/hosts; do mount --bind "$shared" "$root$shared"; done
export DEBIAN_FRONTEND=noninteractive
chroot "$root" apt-get update
chroot "$root" apt-get install --yes --no-install-recommends "${packages[@]}"
rm -rf "$root"/var/cache/apt/* "$root"/var/lib/apt/lists/*
umount "$root"/{dev,etc/resolv.conf,etc/hosts}

# This machine has a kernel and devices of its own.
chroot "$root" systemctl unmask systemd-{sysctl,modules-load,udevd}.service
chroot "$root" systemctl mask serial-getty@.service e2scrub_{all.timer,reap.service} grub-common.service

# As on Red Hat, SELinux does not restrict the kubelet, the runtime, their helpers and pods, and labels /usr/local/bin like /usr/bin.
printf '(typepermissive %s)\n' kube{let,adm,ctl}_t dockerd_t spc_t container_t {mount,iptables,ifconfig,kmod}_t >"$root/tmp/lab.cil"
# The lab's own port for SSH, which disk.ts names.
echo '(portcon tcp 2222 (system_u object_r ssh_port_t ((s0) (s0))))' >>"$root/tmp/lab.cil"
chroot "$root" semodule --noreload --install /tmp/lab.cil
rm "$root/tmp/lab.cil"
echo '/usr/local/bin /usr/bin' >"$root/etc/selinux/default/contexts/files/file_contexts.subs"
sed -i 's/^SELINUX=.*/SELINUX=enforcing/' "$root/etc/selinux/config"

# fapolicyd gets the rules that Red Hat installs, as Debian's package has none. Rule 30 is left out: it takes a runc
# that is linked dynamically, unlike the official one, for a program started through the loader.
mkdir -p "$root/etc/fapolicyd/rules.d"
for number in 10 20 40 41 42 70 72 90 95; do
  cp "$root/usr/share/fapolicyd/sample-rules/$number"-*.rules "$root/etc/fapolicyd/rules.d"
done
# With dpkg's database it would hash every file at each reload. rpm's has the hashes, and this list stands in for it.
sed -i -e 's/^trust =.*/trust = file/' -e 's/^integrity =.*/integrity = size/' "$root/etc/fapolicyd/fapolicyd.conf"
(cd "$root" && find usr -type f \( -perm /111 -o -name '*.so*' \) -printf '/%p %s ' -exec sh -c 'sha256sum <"$0"' {} \;) |
  cut -d ' ' -f 1-3 >"$root/etc/fapolicyd/trust.d/debian"

# Labelling takes many minutes under emulation, so it is done here.
umount "$root/proc"
chroot "$root" setfiles -m -F /etc/selinux/default/contexts/files/file_contexts /
