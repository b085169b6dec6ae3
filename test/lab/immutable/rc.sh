#!/bin/sh
# Boots an image as LinuxKit does: containerd, and then every service once, with no regard for order.
set -eu
export PATH=/usr/local/bin:/usr/sbin:/usr/bin:/bin

for folder in /run /tmp; do mount -t tmpfs tmpfs $folder; done
mount --make-rshared /
mkdir -p /var/log /run/sshd /var/lib/kubelet
ln -s ../run /var/run

containerd --config /etc/system-containerd.toml >/var/log/containerd.log 2>&1 &
until ctr version >/dev/null 2>&1; do sleep 0.1; done

for name in sshd cri-containerd kubelet; do
  mount --bind / "/containers/services/$name/rootfs"
  ctr --namespace services.linuxkit containers create --config "/containers/services/$name/config.json" $name
  ctr --namespace services.linuxkit tasks start --detach --log-uri "file:///var/log/$name.log" $name
done
