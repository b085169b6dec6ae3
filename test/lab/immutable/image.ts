// A look-alike of LinuxKit's image for Kubernetes: BusyBox, a read-only root, and services as tasks of containerd.
import { mkdir, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { cached, entryFor } from '../cache/entry.ts';
import { busyboxOf, filesFrom, OLDER_LIBRARIES } from '../cache/extras.ts';
import { writeTree } from '../cache/image.ts';
import type { Files } from '../files.ts';
import { paths, source } from '../layout.ts';
import type { LabNode } from '../node.ts';
import { CONTAINERD_CONFIG, CONTAINERD_FILES } from '../runtime/containerd.ts';
import { waitFor } from '../wait.ts';

export const CRI_SOCKET = '/var/run/cri-containerd.sock';
/** The file from which the lab's boot loader takes the name of the image, which is its kubelet's version. */
export const BOOT_CHOICE = '/var/lib/boot/image';

/** As a runtime that has many containers to recover. */
const CRI_DELAY_SECONDS = 4;

const PROGRAMS = [
  ...['containerd', 'containerd-shim-runc-v2', 'ctr', 'runc'].map((name) => `/usr/bin/${name}`),
  ...['bridge', 'host-local', 'loopback'].map((name) => `/usr/lib/cni/${name}`),
  ...['/usr/sbin/sshd', '/usr/lib/openssh/sshd-session', '/usr/lib/openssh/sshd-auth'],
];
const IDENTITY = ['machine-id', 'hosts', 'ssh/ssh_host_ed25519_key', 'ssh/authorized_keys', 'cni/net.d'];

/** Enough to run pods, and none that acts on the host's kernel or clock. */
const CAPABILITIES = [
  'CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID SETPCAP SETFCAP MKNOD AUDIT_WRITE',
  'NET_BIND_SERVICE NET_ADMIN NET_RAW SYS_CHROOT SYS_PTRACE SYS_ADMIN',
].flatMap((names) => names.split(' ').map((name) => `CAP_${name}`));

/** kubeadm's manifests and kube-proxy mount these, and cannot make them on a read-only root. */
const HOST_PATHS = [
  ...['etc', 'usr/share', 'usr/local/share'].map((folder) => `${folder}/ca-certificates`),
  ...['etc/ssl/certs', 'lib/modules', 'usr/libexec/kubernetes/kubelet-plugins/volume/exec'],
];

const KUBELET_CONFIG = {
  apiVersion: 'kubelet.config.k8s.io/v1beta1',
  kind: 'KubeletConfiguration',
  staticPodPath: '/etc/kubernetes/manifests',
  authentication: { x509: { clientCAFile: '/etc/kubernetes/pki/ca.crt' } },
  clusterDNS: ['10.96.0.10'],
  clusterDomain: 'cluster.local',
  cgroupDriver: 'cgroupfs',
  makeIPTablesUtilChains: false,
  failSwapOn: false,
  imageGCHighThresholdPercent: 100,
  evictionHard: { 'imagefs.available': '0%', 'nodefs.available': '0%', 'nodefs.inodesFree': '0%' },
};

const SERVICES = {
  sshd: 'exec /usr/sbin/sshd -D -e',
  'cri-containerd': `sleep ${CRI_DELAY_SECONDS}; exec containerd --config ${CONTAINERD_CONFIG} --address ${CRI_SOCKET} --root /var/lib/cri --state /run/cri`,
  kubelet: `exec kubelet --config=/etc/kubelet.json --kubeconfig=/etc/kubernetes/kubelet.conf --container-runtime-endpoint=unix://${CRI_SOCKET}`,
};

/** Gives each node an image for each version. It boots one only once `makeImmutable` has chosen it. */
export async function buildMachineImages(root: string, nodes: LabNode[], versions: string[]): Promise<void> {
  for (const { name } of nodes) {
    const folder = paths.node(name);
    const files = Object.fromEntries(
      IDENTITY.map((path) => [`/etc/${path}`, join(folder, 'disk/etc', path)]),
    );
    await writeTree(join(folder, 'identity'), { files });
    await mkdir(join(folder, 'images'));
    for (const version of versions)
      await symlink(await imageOf(root, version), join(folder, 'images', version));
  }
}

/** Moves a node that kubeadm has joined onto its image. Only /var/lib comes along. */
export async function makeImmutable(node: LabNode, version: string): Promise<void> {
  await node.run(`
    kubectl --kubeconfig /etc/kubernetes/kubelet.conf annotate node ${node.name} --overwrite \\
      kubeadm.alpha.kubernetes.io/cri-socket=unix://${CRI_SOCKET}
    sed -i s,/var/run/containerd/containerd.sock,${CRI_SOCKET}, /var/lib/kubelet/*.env /var/lib/kubelet/*.yaml
    cp -a /etc/kubernetes /var/lib/kubeadm; mkdir /var/lib/boot; echo ${version} >${BOOT_CHOICE}`);
  await node.reboot({ hard: true });
  await waitFor(`the runtime of ${node.name}`, () =>
    node.run(`ctr --timeout 2s --address ${CRI_SOCKET} version`),
  );
}

export function kubeletTaskOf(node: LabNode): Promise<string> {
  return node.run(`ctr --namespace services.linuxkit tasks list | awk '$1 == "kubelet" { print $3 }'`);
}

function imageOf(root: string, version: string): Promise<string> {
  return cached(entryFor(`machine-${version}`, 'immutable/image.ts', 'immutable/rc.sh'), async (image) => {
    const busybox = await busyboxOf(root);
    await writeTree(image, {
      files: {
        ...busybox.files,
        ...(await filesFrom(root, PROGRAMS, OLDER_LIBRARIES)),
        '/usr/local/bin/kubelet': join(paths.release(version), 'kubelet'),
        '/etc/rc': source('immutable/rc.sh'),
      },
      links: { ...busybox.links, '/sbin/init': '../bin/busybox' },
      scripts: configuration(),
    });
    const mountPoints = Object.keys(SERVICES).map((name) => `containers/services/${name}/rootfs`);
    for (const folder of [
      'proc',
      'sys',
      'dev',
      'run',
      'tmp',
      'var',
      'mnt',
      'root',
      'opt',
      ...mountPoints,
      ...HOST_PATHS,
    ]) {
      await mkdir(join(image, folder), { recursive: true });
    }
  });
}

function configuration(): Files {
  const cgroupfs = (line: string) => line.replace('SystemdCgroup = true', 'SystemdCgroup = false');
  const specs = Object.entries(SERVICES).map(([name, line]) => [
    `/containers/services/${name}/config.json`,
    [JSON.stringify(specOf(name, line))],
  ]);
  return {
    ...Object.fromEntries(
      Object.entries(CONTAINERD_FILES).map(([path, lines]) => [path, lines.map(cgroupfs)]),
    ),
    ...Object.fromEntries(specs),
    '/etc/system-containerd.toml': [
      'version = 2',
      'root = "/var/system"',
      'disabled_plugins = ["io.containerd.grpc.v1.cri"]',
    ],
    '/etc/kubelet.json': [JSON.stringify(KUBELET_CONFIG)],
    '/etc/inittab': ['::once:/etc/rc'],
    '/etc/passwd': ['root:*:0:0::/root:/bin/sh', 'sshd:*:100:100::/run/sshd:/bin/false'],
    '/etc/group': ['root:x:0:'],
    '/etc/resolv.conf': [],
    '/etc/kubernetes/.keep': [],
    '/etc/os-release': ['PRETTY_NAME="A look-alike of LinuxKit"'],
    '/etc/ssh/sshd_config': [
      'HostKey /etc/ssh/ssh_host_ed25519_key',
      'AuthorizedKeysFile /etc/ssh/authorized_keys',
    ],
  };
}

/** Each service has a mount namespace of its own, and shares all else. sshd's does not even show /var/lib. */
function specOf(name: string, line: string): object {
  const bind = (destination: string, from = destination) => ({
    destination,
    source: from,
    type: 'bind',
    options: ['rbind', 'rshared'],
  });
  const state =
    name === 'sshd'
      ? [{ destination: '/var', type: 'tmpfs', source: 'tmpfs' }]
      : [bind('/var'), bind('/etc/kubernetes', '/var/lib/kubeadm')];
  return {
    ociVersion: '1.0.2',
    root: { path: `/containers/services/${name}/rootfs` },
    process: {
      // containerd's file logger drops what comes on standard error just before an exit.
      args: ['/bin/sh', '-c', `${line} 2>&1`],
      cwd: '/',
      env: ['PATH=/usr/local/bin:/usr/sbin:/usr/bin:/bin'],
      user: { uid: 0, gid: 0 },
      capabilities: { bounding: CAPABILITIES, effective: CAPABILITIES, permitted: CAPABILITIES },
    },
    mounts: [...['/proc', '/sys', '/dev', '/run', '/tmp'].map((path) => bind(path)), ...state],
    linux: {
      cgroupsPath: `/services/${name}`,
      namespaces: [{ type: 'mount' }],
      rootfsPropagation: 'shared',
      resources: { devices: [{ allow: true, access: 'rwm' }] },
    },
  };
}
