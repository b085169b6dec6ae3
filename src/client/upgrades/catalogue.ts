import type { WorkflowExecutionInfo } from '@temporalio/client';
import { BelayError } from '../../domain/errors.ts';
import { unpack } from '../../domain/rollout/packing.ts';
import { newRollout } from '../../domain/rollout/rollout.ts';
import { stateOf } from '../../domain/rollout/status.ts';
import { WORKFLOW_TYPES, type UpgradeMemo } from '../../domain/rollout/workflow.ts';
import { hasTemporalState } from '../../worker/service.ts';
import { isOpen, NoSuchUpgrade, UpgradeReader } from './reader.ts';
import { withTemporal, type Temporal } from './temporal.ts';
import type { UpgradeSummary, UpgradeView } from './view.ts';

const MAX_LISTED = 1000;
/** Matches the last run of each upgrade. All earlier runs have continued as new. */
const LAST_RUNS = `WorkflowType = '${WORKFLOW_TYPES.cluster}' AND ExecutionStatus != 'ContinuedAsNew'`;

/** Which upgrade a command is about. */
interface Wanted {
  id: string | undefined;
  /** Whether to take the latest upgrade if none is open. */
  orLatest?: boolean;
  /** If several upgrades are open, take the one that has this node. */
  node?: string;
}

export async function withUpgrade<T>(
  wanted: Wanted,
  work: (reader: UpgradeReader) => Promise<T>,
): Promise<T> {
  // Do not start a server just to find that it has no upgrades.
  if (!hasTemporalState()) throw noneFound(wanted);
  return withTemporal(async (temporal) =>
    work(wanted.id === undefined ? await choose(temporal, wanted) : new UpgradeReader(temporal, wanted.id)),
  );
}

/** Newest first. */
export async function listUpgrades(temporal: Temporal): Promise<UpgradeSummary[]> {
  const upgrades = new Map<string, UpgradeSummary>();
  await temporal.call(async (client) => {
    for await (const run of client.workflow.list({ query: LAST_RUNS })) {
      // The listing lags, and may show two runs of one upgrade. Keep the first, which is the newer.
      const summary = upgrades.has(run.workflowId) ? undefined : summaryOf(run);
      if (summary) upgrades.set(summary.id, summary);
      if (upgrades.size >= MAX_LISTED) break;
    }
  });
  for (const upgrade of upgrades.values()) {
    if (upgrade.endedAtMs !== undefined) continue;
    upgrade.workerAlive = await temporal.call(() => temporal.service.workerAlive(upgrade.header.cluster));
  }
  return [...upgrades.values()].sort((a, b) => b.header.startedAtMs - a.header.startedAtMs);
}

export async function openUpgrades(temporal: Temporal, clusterUid: string): Promise<UpgradeView[]> {
  return stillOpen(await listedAsOpen(temporal, clusterUid));
}

async function listedAsOpen(temporal: Temporal, clusterUid?: string): Promise<UpgradeReader[]> {
  const listed = await temporal.call(() => temporal.service.openUpgrades());
  return listed
    .filter(({ header }) => clusterUid === undefined || header.cluster.uid === clusterUid)
    .map(({ id }) => new UpgradeReader(temporal, id));
}

/** Reads each upgrade again, since the listing may still show one that has just ended. */
async function stillOpen(readers: UpgradeReader[]): Promise<UpgradeView[]> {
  const views = await Promise.all(readers.map((reader) => reader.read()));
  return views.filter(({ open }) => open);
}

/** A simulated cluster exists only in its demo's process, so no Temporal worker can ever run this upgrade again. */
export function isDeadDemo({ header, contact }: UpgradeView): boolean {
  return header.access === undefined && contact === 'no-worker';
}

async function choose(temporal: Temporal, wanted: Wanted): Promise<UpgradeReader> {
  const readers = await listedAsOpen(temporal);
  const open = (await stillOpen(readers)).filter((view) => !isDeadDemo(view));
  const withNode = open.filter(({ status }) => status.nodes.some(({ name }) => name === wanted.node));
  const candidates = withNode.length > 0 ? withNode : open;
  if (candidates.length > 1) {
    throw new BelayError('bad-input', `${candidates.length} operations are open`, {
      seen: candidates.map(({ id, header, status }) => `${id} (${header.cluster.name}, ${status.state})`),
      remedy: 'Add the id of the one that you mean to the command.',
    });
  }
  const chosen = candidates[0] ?? (wanted.orLatest ? (await listUpgrades(temporal))[0] : undefined);
  if (!chosen) throw noneFound(wanted);
  // Reuse the reader: it has cached the plan, which is slow to fetch for thousands of nodes.
  return readers.find(({ id }) => id === chosen.id) ?? new UpgradeReader(temporal, chosen.id);
}

function noneFound({ id, orLatest }: Wanted): BelayError {
  const none = orLatest ? 'there is no operation yet' : 'no operation is open';
  return new NoSuchUpgrade(id === undefined ? none : `there is no operation with the id ${id}`);
}

function summaryOf(run: WorkflowExecutionInfo): UpgradeSummary | undefined {
  const { upgrade: header, progress } = (run.memo ?? {}) as Partial<UpgradeMemo>;
  if (!header) return undefined;
  const rollout = progress ? unpack(progress.rollout) : newRollout(0);
  return {
    id: run.workflowId,
    header,
    state: isOpen(run) || rollout.stage === 'ended' ? stateOf(rollout) : 'failed',
    done: rollout.states.filter((state) => state === 'done').length,
    total: progress && rollout.states.length,
    ...progress?.nodes,
    endedAtMs: run.closeTime?.getTime(),
  };
}
