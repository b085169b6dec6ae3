import { blocker } from '../../checks/blocker.ts';
import { askedRuntimeChange, type ClusterState, type InspectedNode } from '../../facts/cluster-state.ts';
import type { Finding } from '../../findings/finding.ts';
import { listSome } from '../../format.ts';
import { isOlder, minorOf, oldest, versionOfImage } from '../../version.ts';
import { IMAGE_KEYS, SIDEKICK, type Container, type RkeRelease } from './release.ts';

/** `first` brought the eviction API that belay drains with. `last` is RKE1's final minor. */
const MINORS = { first: 22, last: 32 };

/** Earlier versions of rke-tools set up cgroup v1 at every start of the kubelet. */
const TOOLS_FOR_CGROUP_V2 = '0.1.92';

/** For each Docker series, the first Kubernetes minor that RKE validated it with, as of October 2024. */
const DOCKER_SERIES: Record<string, number | undefined> = {
  ...Object.fromEntries(
    ['1.13', '17.03', '17.06', '17.09', '18.06', '18.09', '19.03', '20.10'].map((s) => [s, 0]),
  ),
  ...{ '23.0': 23, '24.0': 23, '25.0': 25, '26.0': 27, '26.1': 27, '27.0': 27, '27.1': 27, '27.2': 27 },
};
const LAST_IN_DOCKER_TABLE = 30;

/** For each in-tree cloud provider, the minor that removed it. */
const CLOUD_PROVIDERS: Record<string, number | undefined> = {
  openstack: 26,
  aws: 27,
  azure: 30,
  vsphere: 30,
  gce: 31,
};

export function isRke({ host }: InspectedNode): boolean {
  return host?.facts.layout.controlPlane === 'rke';
}

export function checkRke(state: ClusterState, nodes: InspectedNode[]): Finding[] {
  const { spec, rke } = state;
  if (!state.nodes.some(isRke)) {
    const message = `${spec.rkeVersion ?? ''} is a version of RKE1, which did not build this cluster`;
    const wasSeen = state.nodes.some(({ host }) => host);
    return spec.rkeVersion && wasSeen ? [blocker('target-unfit', message, `use --to ${spec.to ?? ''}`)] : [];
  }
  if (isProvisionedByRancher(state)) {
    const message =
      'Rancher provisioned this cluster: its node agents would put the old containers back within minutes';
    return [
      blocker('rancher-provisioned', message, 'upgrade it in Rancher; belay doctor --fix does work here'),
    ];
  }
  if (spec.to && !spec.rkeVersion) {
    const remedy = `name one such as v${spec.to}-rancher1-1; see: rke config --list-version --all`;
    return [
      blocker('target-unfit', `RKE1 built this cluster, and ${spec.to} is not an RKE1 version`, remedy),
    ];
  }

  const docker = nodes.flatMap((node) => checkDocker(node, state));
  if (!spec.to || !rke?.release || nodes.length === 0) return docker;
  const { to } = spec;
  const { release } = rke;
  return [
    ...checkHop(state, to),
    ...nodes.flatMap((node) => [...checkFlags(node, to), ...checkTools(node, release)]),
    ...docker,
    ...whatStays(release),
  ];
}

/** A cluster that was only imported into Rancher has no cattle-node-agent pods. */
function isProvisionedByRancher({ pods }: ClusterState): boolean {
  return pods.some(
    ({ namespace, controller }) => namespace === 'cattle-system' && controller?.name === 'cattle-node-agent',
  );
}

function checkHop({ nodes }: ClusterState, to: string): Finding[] {
  const from = oldest(nodes.map(({ kubeletVersion }) => kubeletVersion)) ?? to;
  const unsafe = (message: string, remedy: string): Finding[] => [blocker('rke-hop-unsafe', message, remedy)];
  if (minorOf(from) < MINORS.first) {
    const message = `the cluster runs ${from}, and belay upgrades RKE1 only from 1.${MINORS.first} on`;
    return unsafe(message, `get to 1.${MINORS.first} with rke up`);
  }
  if (minorOf(to) > MINORS.last) return unsafe(`RKE1 ended with 1.${MINORS.last}`, 'check --to');
  if (minorOf(to) <= minorOf(from) + 1) return [];
  const message = `RKE1 moves one minor at a time, each with images of its own, not from ${from} to ${to}`;
  return unsafe(message, `upgrade to a version of 1.${minorOf(from) + 1} first`);
}

function checkFlags({ name: node, host }: InspectedNode, to: string): Finding[] {
  const flags: Container['flags'][] = host?.containers?.map((container) => container.flags) ?? [];
  const findings: Finding[] = [];
  if (
    minorOf(to) >= 25 &&
    flags.some((each) => each['enable-admission-plugins']?.includes('PodSecurityPolicy'))
  ) {
    const remedy = 'move to Pod Security admission, set pod_security_policy: false, and run rke up';
    findings.push(
      blocker('rke-hop-unsafe', `it enforces PodSecurityPolicy, which ${to} lacks`, remedy, node),
    );
  }
  const cloud = flags.map((each) => each['cloud-provider']).find(Boolean) ?? '';
  if (Object.hasOwn(CLOUD_PROVIDERS, cloud) && minorOf(to) >= (CLOUD_PROVIDERS[cloud] ?? 0)) {
    const remedy = 'move to the external cloud provider with rke up first';
    findings.push(
      blocker('rke-hop-unsafe', `${to} has no built-in cloud provider for ${cloud}`, remedy, node),
    );
  }
  return findings;
}

function checkTools({ name: node, host }: InspectedNode, { images }: RkeRelease): Finding[] {
  if (host?.facts.cgroupVersion !== 2) return [];
  const image =
    images.kubernetes_services_sidecar ?? host.containers?.find(({ name }) => name === SIDEKICK)?.image;
  const version = versionOfImage(image);
  if (version !== undefined && !isOlder(version, TOOLS_FOR_CGROUP_V2)) return [];
  const message = `it uses cgroup v2, where rke-tools before v${TOOLS_FOR_CGROUP_V2} can leave pods without a cgroup slice to start in, and the target has ${image ?? 'none'}`;
  const remedy = `choose a later version, or set system_images.kubernetes_services_sidecar to rke-tools v${TOOLS_FOR_CGROUP_V2} or later`;
  return [{ id: 'rke-tools-too-old', severity: version ? 'blocker' : 'warning', node, message, remedy }];
}

function checkDocker(node: InspectedNode, { spec, rke }: ClusterState): Finding[] {
  const docker = askedRuntimeChange(node, spec)?.to ?? node.host?.runtime.version;
  if (docker === undefined) return [];
  const kubernetes = spec.to ?? node.kubeletVersion;
  const supported = Object.keys(DOCKER_SERIES).filter((s) => (DOCKER_SERIES[s] ?? 0) <= minorOf(kubernetes));
  if (supported.some((series) => docker.startsWith(`${series}.`))) return [];

  const isUnlisted = minorOf(kubernetes) > LAST_IN_DOCKER_TABLE;
  const isIgnored = rke?.settings?.ignoresDockerVersion ?? false;
  return [
    {
      id: 'docker-unsupported',
      severity: isUnlisted || isIgnored ? 'warning' : 'blocker',
      node: node.name,
      message: isUnlisted
        ? `belay does not know whether RKE1 supports Docker ${docker} with Kubernetes ${kubernetes}`
        : `RKE1 does not support Docker ${docker} with Kubernetes ${kubernetes}`,
      remedy: `give --runtime-version a release of ${supported.slice(-3).join(', ')}${isIgnored ? '' : '; or set ignore_docker_version: true in cluster.yml'}`,
    },
  ];
}

function whatStays({ images }: RkeRelease): Finding[] {
  const unnamed = IMAGE_KEYS.filter((key) => images[key] === undefined);
  const findings: Finding[] = [
    {
      id: 'rke-parts-stay',
      severity: 'info',
      message: "the CNI, DNS, ingress, metrics server and etcd's backup container keep their versions",
      remedy: 'change cluster.yml as shown, then run rke up',
    },
  ];
  if (unnamed.length === 0) return findings;
  const message = `no image is known for ${listSome(unnamed, IMAGE_KEYS.length)}, so each node keeps its own`;
  const remedy = 'name them in system_images, or give --rke the program that knows this version';
  return [{ id: 'rke-images-unknown', severity: 'warning', message, remedy }, ...findings];
}
