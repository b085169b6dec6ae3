#!/usr/bin/env bash
# Runs on a lab node: real-api.sh COUNT. Starts that many hosts, which only this node can reach. Each has its own
# network, name, machine id, host key and sshd, and shares the node's programs. Prints their lines for known_hosts.
set -euo pipefail

ip link add hosts type bridge
ip address add 10.90.0.1/24 dev hosts
ip link set hosts up
echo 'healthzBindAddress: 0.0.0.0' >>/var/lib/kubelet/config.yaml
sed -i '/^healthzBindAddress: 127/d' /var/lib/kubelet/config.yaml
systemctl restart kubelet

for number in $(seq "$1"); do
  name=host-$number address=10.90.0.$((number + 1)) folder=/run/hosts/$number
  mkdir -p "$folder"
  ssh-keygen -q -t ed25519 -N '' -f "$folder/key"
  echo "$name" >"$folder/machine-id"
  sed "s|^HostKey .*|HostKey $folder/key|" /etc/ssh/sshd_config.d/lab.conf >"$folder/sshd_config"
  ip netns add "$name"
  ip link add "$name" type veth peer name eth0 netns "$name"
  ip link set "$name" master hosts up
  ip -n "$name" -batch - <<<"link set lo up
    address add $address/24 dev eth0
    link set eth0 up"
  # So that the kubelet's health port is found where it is on any node.
  nsenter "--net=/run/netns/$name" bash -ec "
    sysctl -q net.ipv4.conf.all.route_localnet=1
    iptables -t nat -A OUTPUT -p tcp -d 127.0.0.1 --dport 10248 -j DNAT --to 10.90.0.1
    iptables -t nat -A POSTROUTING -o eth0 -j MASQUERADE"
  nsenter "--net=/run/netns/$name" unshare --mount --uts bash -ec "
    hostname $name
    mount --bind $folder/machine-id /etc/machine-id
    /usr/sbin/sshd -f $folder/sshd_config -o PidFile=none -o UsePAM=yes"
  echo "$address $(cat "$folder/key.pub")"
done
