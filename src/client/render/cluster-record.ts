import type { ClusterNode } from '../../domain/facts/cluster.ts';
import { count, formatDuration, listSome } from '../../domain/format.ts';
import { groupedBy } from '../../domain/group-by.ts';
import { commandOf } from '../../domain/operations/index.ts';
import { byName } from '../../domain/plan/rows.ts';
import { isCordonedByBelay } from '../../domain/rollout/max-unavailable.ts';
import type { ClusterRecord } from '../cluster-record.ts';
import { timestamp } from './documents.ts';
import { blocks, bold, clip, dim, labelled, paragraph, table, toned, type Line } from './text.ts';

type RecordState = 'half-done' | 'waiting' | 'on-target' | 'unknown' | 'untouched';

const WORDS: Record<RecordState, string> = {
  'half-done': 'half done: cordoned by belay',
  waiting: 'waiting',
  'on-target': 'on the target',
  unknown: 'done or not begun',
  untouched: '',
};

/** If only the runtime changes, the taint is all that distinguishes a waiting node from a finished one. */
function recordStateOf(node: ClusterNode, { lease }: ClusterRecord): RecordState {
  if (isCordonedByBelay(node)) return 'half-done';
  if (!lease) return 'untouched';
  if (node.isAvoided) return 'waiting';
  // Maintenance changes no version, and not every node that waits for it has the taint.
  if (lease.maintenance) return 'unknown';
  return node.kubeletVersion === lease.to ? 'on-target' : 'waiting';
}

export function clusterRecordLines(record: ClusterRecord, width: number, nowMs: number): Line[] {
  const { cluster, lease, nodes } = record;
  const alike = groupedBy(nodes.toSorted(byName), (node) =>
    [node.role, node.kubeletVersion, node.runtime, node.ready, recordStateOf(node, record)].join(),
  );
  const rows = [...alike.values()].map((same) => {
    const [node] = same;
    const state = [WORDS[recordStateOf(node, record)], node.ready ? '' : 'not ready']
      .filter(Boolean)
      .join(', ');
    const needsAttention = isCordonedByBelay(node) || !node.ready;
    return [
      listSome(same.map(({ name }) => name)),
      dim(node.role),
      node.kubeletVersion,
      dim(node.runtime),
      needsAttention ? toned('warn', state) : state,
    ];
  });
  const heads = ['NODES', 'ROLE', 'KUBELET', 'RUNTIME', 'STATE'].map(dim);
  const headline = lease
    ? `held by ${lease.maintenance ? `belay ${commandOf(lease.maintenance)}` : `an upgrade to ${lease.to}`}`
    : 'no operation is open';
  return blocks(
    paragraph([bold(cluster.name), '  '], headline, width),
    table([heads, ...rows]).map((line) => clip(line, width)),
    adviceLines(record, width, nowMs),
  );
}

function adviceLines({ lease, nodes }: ClusterRecord, width: number, nowMs: number): Line[] {
  if (!lease) {
    const left = nodes.filter(isCordonedByBelay).length;
    const advice = `The next upgrade finishes the ${count(left, 'node')} that belay left cordoned. So does belay doctor --fix, with this command's flags.`;
    return left > 0 ? labelled('next', [advice], width) : [];
  }
  const { upgradeId, startedBy, startedAtMs } = lease;
  const when = startedAtMs === undefined ? '' : `${formatDuration(nowMs - startedAtMs)} ago `;
  const takeOver = `belay ${commandOf(lease.maintenance ?? `upgrade --to ${lease.to}`)} --take-over`;
  return [
    ...labelled('id', [bold(upgradeId)], width),
    ...labelled('started', [`${when}by ${startedBy}`], width),
    ...labelled(
      'note',
      ['Its workflow is not on this machine, so belay cannot tell whether it still runs.'],
      width,
    ),
    ...labelled(
      'next',
      [
        'Steer it from where it was started. If you cannot, run this with its flags and belay.yaml:',
        bold(takeOver),
      ],
      width,
    ),
  ];
}

/** Fields may be added, but never renamed or removed. */
export function clusterRecordDocument(record: ClusterRecord): object {
  const { cluster, lease, nodes } = record;
  return {
    id: lease?.upgradeId,
    state: lease ? 'elsewhere' : 'none',
    cluster: { name: cluster.name, uid: cluster.uid },
    to: lease?.to,
    startedBy: lease?.startedBy,
    startedAt: timestamp(lease?.startedAtMs),
    nodes: nodes.toSorted(byName).map((node) => ({
      name: node.name,
      role: node.role,
      state: recordStateOf(node, record),
      kubeletVersion: node.kubeletVersion,
      runtime: node.runtime,
      ready: node.ready,
    })),
  };
}
