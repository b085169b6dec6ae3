import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { appendFile, copyFile, mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { release } from 'node:os';
import { dirname, join } from 'node:path';
import { NODE_BINARIES } from '../cache/supplies.ts';
import { run } from '../command.ts';
import { type Files, textOf } from '../files.ts';
import { paths, source } from '../layout.ts';
import { CONTAINERD_FILES } from '../runtime/containerd.ts';
import type { NodeSpec } from '../shape.ts';

export interface DiskContents {
  debian: string;
  version: string;
  nodes: NodeSpec[];
}

/** Lays out the folder that boot.sh boots from, ready for kubeadm, and records the node's host key. */
export async function prepareDisk(node: NodeSpec, { debian, version, nodes }: DiskContents): Promise<void> {
  const folder = paths.node(node.name);
  const disk = join(folder, 'disk');
  const units = join(disk, 'etc/systemd/system');
  for (const part of ['root', 'work', 'disk/usr/local/bin'])
    await mkdir(join(folder, part), { recursive: true });
  await symlink(debian, join(folder, 'debian'));
  await run(['cp', '--archive', join(debian, 'var'), folder]);
  await run(['cp', '--recursive', '--no-preserve=mode', source('machine/etc'), disk]);
  await mkdir(join(units, 'multi-user.target.wants'));
  await symlink('../kubelet.service', join(units, 'multi-user.target.wants/kubelet.service'));
  for (const name of NODE_BINARIES) {
    await copyFile(join(paths.release(version), name), join(disk, 'usr/local/bin', name));
  }

  await writeFiles(folder, wiring(node, nodes));
  await writeFiles(disk, {
    'etc/hostname': [node.name],
    'etc/hosts': ['127.0.0.1 localhost', ...nodes.map(({ address, name }) => `${address} ${name}`)],
    'etc/machine-id': [randomBytes(16).toString('hex')],
    'etc/ssh/authorized_keys': [await readFile(`${paths.sshKey}.pub`, 'utf8')],
    'etc/default/kubelet': [`KUBELET_EXTRA_ARGS=--node-ip=${node.address}`],
    ...podNetwork(node),
    ...CONTAINERD_FILES,
  });

  // kubeadm checks the kernel's options, and most distributions keep those only here.
  const kernelOptions = `/boot/config-${release()}`;
  if (existsSync(kernelOptions))
    await writeFiles(disk, { [kernelOptions]: [await readFile(kernelOptions, 'utf8')] });

  const hostKey = join(disk, 'etc/ssh/ssh_host_ed25519_key');
  await run(['ssh-keygen', '-q', '-t', 'ed25519', '-N', '', '-C', node.name, '-f', hostKey]);
  await appendFile(
    paths.knownHosts,
    `${node.address},${node.name} ${await readFile(`${hostKey}.pub`, 'utf8')}`,
  );
}

/** There is no default route: a node reaches the bridge, Services and the other nodes' pods, and nothing else. */
function wiring(node: NodeSpec, nodes: NodeSpec[]): Files {
  const octets = node.address.split('.').map((octet) => Number(octet).toString(16).padStart(2, '0'));
  const others = nodes.filter(({ name }) => name !== node.name);
  return {
    mac: [['02', '00', ...octets].join(':')],
    network: [
      'link set lo up',
      'link set eth0 up',
      `address add ${node.address}/24 dev eth0`,
      // A node's own connections need some route before they reach kube-proxy's rules.
      'route add 10.96.0.0/12 dev eth0',
      ...others.map((other) => `route add ${other.podSubnet} via ${other.address}`),
    ],
  };
}

function podNetwork(node: NodeSpec): Files {
  // Leases are kept in /run so that a reboot frees them.
  const ipam = { type: 'host-local', subnet: node.podSubnet, dataDir: '/run/cni-leases' };
  const bridge = { type: 'bridge', bridge: 'cni0', isDefaultGateway: true, hairpinMode: true, ipam };
  return {
    'etc/cni/net.d/10-lab.conflist': [
      JSON.stringify({ cniVersion: '1.0.0', name: 'lab', plugins: [bridge] }),
    ],
  };
}

async function writeFiles(folder: string, files: Files): Promise<void> {
  for (const [path, lines] of Object.entries(files)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), textOf(lines));
  }
}
