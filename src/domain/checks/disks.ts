import { valueAt, valueOf } from '../facts/flags-and-config.ts';
import { kubeletSetting, type KubeletSetup, type Place } from '../facts/host-conditions.ts';
import type { Finding } from '../findings/finding.ts';
import { formatBytes } from '../format.ts';
import { groupedBy } from '../group-by.ts';
import { pasteable } from '../pasteable.ts';
import {
  kubernetesFilesOf,
  movesKubernetes,
  plannedRuntimeOf,
  runsKubeadm,
  stepOf,
} from '../plan/node-plan.ts';
import { blocker } from './blocker.ts';
import type { PlannedNode } from './planned-node.ts';

const MIB = 2 ** 20;
const LEAST_INODES = 2000;
/** The kubelet's eviction signal for each folder, and its default threshold. */
const SIGNALS: Partial<Record<Place['purpose'], [signal: string, byDefault: string]>> = {
  kubelet: ['nodefs.available', '10%'],
  images: ['imagefs.available', '15%'],
};
const UNITS: Record<string, number> = { Ki: 2 ** 10, Mi: MIB, Gi: 2 ** 30, k: 1e3, M: 1e6, G: 1e9 };

export function checkDisks(planned: PlannedNode): Finding[] {
  const needs = needsOf(planned);
  const { places } = planned.conditions;
  const written = places.filter(({ purpose }) => needs[purpose] > 0);
  return [
    ...written.flatMap((place) => checkWritable(planned.name, place)),
    ...[...groupedBy(places, ({ mount }) => mount).values()].flatMap((shared) => {
      const bytes = shared.reduce((sum, { purpose }) => sum + needs[purpose], 0);
      return bytes > 0 && shared[0].isWritable ? checkRoom(planned, shared, bytes) : [];
    }),
  ];
}

/** Whether staging on this node would fail, or would cross one of the kubelet's disk eviction thresholds. */
export function isCramped(planned: PlannedNode): boolean {
  const { places } = planned.conditions;
  const watched = new Set(places.flatMap(({ purpose, mount }) => (SIGNALS[purpose] ? [mount] : [])));
  const conditions = { ...planned.conditions, places: places.filter(({ mount }) => watched.has(mount)) };
  return checkDisks({ ...planned, conditions }).length > 0;
}

/** Kubernetes' three programs take about 220 MiB, and a runtime's 150. One file at a time exists twice. */
function needsOf(planned: PlannedNode): Record<Place['purpose'], number> {
  const { nodePlan, conditions, isStaged, followsSnapshot } = planned;
  const { role, etcdLayout } = nodePlan;
  const { programs = [], packages } = kubernetesFilesOf(nodePlan) ?? {};
  const runtime = plannedRuntimeOf(nodePlan);
  const kubeadm = runsKubeadm(nodePlan);
  // Without kubeadm, every program comes in an image.
  const imageMiB = kubeadm ? (role === 'worker' ? 150 : 700) : 1200;
  const etcd = conditions.etcd?.bytesOnDisk ?? 0;
  const ifAny = (wanted: unknown, bytes: number): number => (wanted ? bytes : 0);
  const toStage = (bytes: number): number => ifAny(!isStaged, bytes);
  return {
    programs: ifAny(programs.length, 80 * MIB + toStage(220 * MIB)),
    runtime: ifAny(runtime, 80 * MIB + toStage(200 * MIB)),
    state:
      300 * MIB +
      ifAny(packages, toStage(300 * MIB)) +
      ifAny(runtime?.packages, toStage(200 * MIB)) +
      ifAny(stepOf(nodePlan, 'snapshot-etcd') ?? followsSnapshot, etcd),
    // kubeadm copies etcd's whole folder there.
    kubeadm: ifAny(kubeadm, MIB + ifAny(etcdLayout === 'static-pod', etcd)),
    kubelet: ifAny(kubeadm, MIB),
    images: toStage(ifAny(movesKubernetes(nodePlan), imageMiB * MIB)),
  };
}

function checkWritable(node: string, { purpose, path, mount, isWritable, isNoexec }: Place): Finding[] {
  const remount = (option: string): string => `mount -o remount,${option} ${pasteable(mount)}`;
  if (!isWritable)
    return [blocker('read-only-destination', `${path} cannot be written`, remount('rw'), node)];
  if (!isNoexec || (purpose !== 'programs' && purpose !== 'runtime')) return [];
  return [blocker('noexec-destination', `no program may run from ${path}`, remount('exec'), node)];
}

function checkRoom(
  { name: node, conditions }: PlannedNode,
  shared: [Place, ...Place[]],
  bytes: number,
): Finding[] {
  const [{ mount, freeBytes, totalBytes, freeInodes = Infinity }] = shared;
  const du = (option: string): string => `du -x ${option} -d 2 ${pasteable(mount)} | sort -h | tail`;
  const remedy = `free some space; this shows what fills it: ${du('-h')}`;
  const seen = [`${formatBytes(freeBytes)} free of ${formatBytes(totalBytes)}`];
  if (freeBytes < bytes) {
    const message = `${mount} lacks the ${formatBytes(bytes)} that belay writes there`;
    return [{ ...blocker('disk-too-full', message, remedy, node), seen }];
  }
  if (freeInodes < LEAST_INODES) {
    const message = `${mount} has fewer than ${LEAST_INODES} inodes free`;
    const finding = blocker(
      'inodes-exhausted',
      message,
      `delete files; this shows where they are: ${du('--inodes')}`,
      node,
    );
    return [{ ...finding, seen: [`${freeInodes} free`] }];
  }
  const { kubelet } = conditions;
  const limits = shared.flatMap(({ purpose }) =>
    kubelet && SIGNALS[purpose] ? [limitOf(kubelet, ...SIGNALS[purpose])] : [],
  );
  const crossed = limits.find((limit) => freeBytes - bytes < bytesIn(limit, totalBytes));
  if (crossed === undefined) return [];
  const message = `belay would leave ${mount} with less than ${crossed} free, at which the kubelet evicts pods`;
  return [{ id: 'disk-pressure-ahead', severity: 'warning', node, message, seen, remedy }];
}

/** Setting any one eviction threshold turns off the kubelet's defaults for the others. */
function limitOf(kubelet: KubeletSetup, signal: string, byDefault: string): string {
  const flag = valueOf(kubelet.flags, 'eviction-hard');
  if (flag !== undefined)
    return (
      flag
        .split(',')
        .find((each) => each.startsWith(`${signal}<`))
        ?.split('<')[1] ?? '0'
    );
  const isSet =
    (valueAt(kubelet.dropIns, 'evictionHard') ?? valueAt(kubelet.config, 'evictionHard')) !== undefined;
  return kubeletSetting(kubelet, 'eviction-hard', 'evictionHard', signal) ?? (isSet ? '0' : byDefault);
}

/** 100% turns a threshold off. */
function bytesIn(limit: string, totalBytes: number): number {
  const [, amount, unit = ''] = /^([\d.]+)(.*)$/.exec(limit) ?? [];
  return limit === '100%' ? 0 : Number(amount) * (unit === '%' ? totalBytes / 100 : (UNITS[unit] ?? 1));
}
