import { randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import semver from 'semver';
import { stringify } from 'yaml';
import { inKubeSystem, KUBE_PROXY_CONFIGURATION, replaceCorefile } from './addons.ts';
import { paths } from './layout.ts';
import type { LabNode } from './node.ts';
import { step } from './progress.ts';
import { CRI_DOCKERD_SOCKET } from './runtime/docker.ts';
import { settleAll } from './settle.ts';
import { REGISTRY, type Shape } from './shape.ts';

const PATIENT = { timeoutMs: 360_000 };

/** Where a layout differs from kubeadm's own. */
export interface Variation {
  configFile: string;
  cluster?: object;
  patches?: string;
  /** Where to write the administrator's kubeconfig, for a second cluster. */
  kubeconfig?: string;
  /** The layout installs CoreDNS itself. */
  hasOwnDns?: boolean;
}

/** Makes a cluster of booted nodes, and writes the administrator's kubeconfig. */
export async function formCluster(
  first: LabNode,
  others: LabNode[],
  shape: Shape,
  variation: Variation = { configFile: '/root/kubeadm.yaml' },
): Promise<void> {
  const { configFile } = variation;
  const certificateKey = randomBytes(32).toString('hex');
  const controlPlanes = others.filter((node) => node.role === 'control-plane');
  const addons = addonsOf(shape, variation);

  await step(`kubeadm init on ${first.name}`, async () => {
    const documents = configuration(first, shape, certificateKey, variation);
    const stdin = documents.map((each) => `---\n${stringify(each, { version: '1.1' })}`).join('');
    await settleAll([first, ...controlPlanes].map((node) => node.run(`cat >${configFile}`, { stdin })));
    const upload = controlPlanes.length > 0 ? '--upload-certs' : '';
    await first.run(`kubeadm init --config ${configFile} ${upload}`, PATIENT);
    await writeFile(
      variation.kubeconfig ?? paths.kubeconfig,
      `${await first.run('cat /etc/kubernetes/admin.conf')}\n`,
      {
        mode: 0o600,
      },
    );
    if (addons.coreDns) await replaceCorefile(first);
  });
  if (others.length > 0) await joinNodes(first, others, shape, certificateKey, variation);
  await step('wait for the addons', async () => {
    if (addons.kubeProxy) await inKubeSystem(first, 'rollout status daemonset/kube-proxy');
    if (addons.coreDns) await inKubeSystem(first, 'rollout status deployment/coredns');
  });
}

async function joinNodes(
  first: LabNode,
  others: LabNode[],
  shape: Shape,
  certificateKey: string,
  { patches }: Variation,
): Promise<void> {
  const controlPlanes = others.filter((node) => node.role === 'control-plane');
  const workers = others.filter((node) => node.role === 'worker');
  await step(`kubeadm join on ${others.map((node) => node.name).join(', ')}`, async () => {
    const skip = needsCrictl(shape.version) ? '--skip-phases=preflight' : '';
    const socket = first.runtime.name === 'docker' ? `--cri-socket ${CRI_DOCKERD_SOCKET}` : '';
    const join = `${await first.run('kubeadm token create --print-join-command')} ${skip} ${socket}`;
    const joinControlPlanes = async () => {
      // etcd admits one new member at a time.
      for (const node of controlPlanes) {
        const flags = `--certificate-key ${certificateKey} --apiserver-advertise-address ${node.address}`;
        await node.run(`${join} --control-plane ${flags} ${patches ? `--patches ${patches}` : ''}`, PATIENT);
      }
    };
    await settleAll([joinControlPlanes(), ...workers.map((node) => node.run(join, PATIENT))]);
  });
}

function addonsOf({ addons = true }: Shape, { hasOwnDns }: Variation) {
  return { kubeProxy: addons, coreDns: addons && !hasOwnDns };
}

/** For its preflight checks. The lab has none, unless CRI-O's bundle brings it. */
function needsCrictl(version: string): boolean {
  return semver.lt(version, '1.31.0');
}

function configuration(first: LabNode, shape: Shape, certificateKey: string, variation: Variation): object[] {
  const { version, etcd } = shape;
  const { cluster, patches } = variation;
  const { coreDns, kubeProxy } = addonsOf(shape, variation);
  const isV1beta4 = semver.gte(version, '1.31.0');
  const apiVersion = `kubeadm.k8s.io/${isV1beta4 ? 'v1beta4' : 'v1beta3'}`;
  return [
    {
      apiVersion,
      kind: 'InitConfiguration',
      localAPIEndpoint: { advertiseAddress: first.address },
      certificateKey,
      ...(first.runtime.name === 'docker' && { nodeRegistration: { criSocket: CRI_DOCKERD_SOCKET } }),
      ...(patches && { patches: { directory: patches } }),
      skipPhases: [
        ...(coreDns ? [] : ['addon/coredns']),
        ...(kubeProxy ? [] : ['addon/kube-proxy']),
        ...(needsCrictl(version) ? ['preflight'] : []),
      ],
    },
    {
      apiVersion,
      kind: 'ClusterConfiguration',
      kubernetesVersion: `v${version}`,
      controlPlaneEndpoint: `${first.address}:6443`,
      imageRepository: REGISTRY,
      etcd: { local: { imageTag: `${etcd}-0` } },
      ...(isV1beta4 && { dns: { disabled: !coreDns }, proxy: { disabled: !kubeProxy } }),
      ...cluster,
    },
    {
      apiVersion: 'kubelet.config.k8s.io/v1beta1',
      kind: 'KubeletConfiguration',
      cgroupDriver: 'systemd',
      // Swap and disk are the host's, and how full they are must not decide a test.
      failSwapOn: false,
      imageGCHighThresholdPercent: 100,
      evictionHard: { 'imagefs.available': '0%', 'nodefs.available': '0%', 'nodefs.inodesFree': '0%' },
    },
    KUBE_PROXY_CONFIGURATION,
  ];
}
