#!/usr/bin/env bash
# Makes a bootable disk of a root file system and a node's own files: disk.sh SYSTEM FOLDER
set -euo pipefail
system=$1 folder=$2
root=$folder/root image=$folder/disk.img
grub=/usr/lib/grub/i386-pc

mount -t overlay -o "lowerdir=$system,upperdir=$folder/disk,workdir=$folder/work" overlay "$root"
chroot "$root" systemctl enable lab-network.service
# A kubelet that fails every 2 s, until it has joined, would take the one processor.
chroot "$root" systemctl disable kubelet.service containerd.service
# Each of these would run at every reload of systemd.
mkdir "$root/etc/systemd/system-generators"
for generator in "$root"/usr/lib/systemd/system-generators/*; do
  [[ $generator == *fstab* ]] || ln -s /dev/null "$root/etc/systemd/system-generators/${generator##*/}"
done
chroot "$root" grub-mkimage --format i386-pc --prefix '(hd0,msdos1)/boot/grub' --output /boot/grub/core.img biosdisk part_msdos ext2
cp --recursive "$root$grub" "$root/boot/grub"
find "$folder/disk" ! -type c -printf '/%P\n' | chroot "$root" setfiles -m -F -f - /etc/selinux/default/contexts/files/file_contexts

truncate --size 10G "$image"
sfdisk --quiet "$image" <<<'start=2048,bootable'
# What grub-install would write: its code before the partition table, and its core in the gap after it.
dd if="$root$grub/boot.img" of="$image" bs=440 count=1 conv=notrunc status=none
dd if="$root/boot/grub/core.img" of="$image" bs=512 seek=1 conv=notrunc status=none
mke2fs -q -t ext4 -d "$root" -E offset=$((2048 * 512)) "$image" 10239M
