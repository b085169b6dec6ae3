import { BelayError } from '../../domain/errors.ts';
import { upgradeIdOf, type Fleet } from '../../domain/fleet/fleet.ts';
import { indexesThat, newProgress, triesOf, type FleetProgress } from '../../domain/fleet/progress.ts';
import { fleetStatusOf, type FleetStatus } from '../../domain/fleet/status.ts';
import {
  queueOwnerOf,
  type FleetHeader,
  type FleetJournal,
  type FleetMemo,
  type FleetRequest,
} from '../../domain/fleet/workflow.ts';
import { isReadableFormat, WORKFLOW_TYPES } from '../../domain/rollout/workflow.ts';
import { hasTemporalState } from '../../worker/service.ts';
import { openFleets, type OpenFleet } from '../../worker/temporal/lookups.ts';
import { describe, inputOf, listRuns } from '../upgrades/archive.ts';
import { isOpen, NoSuchUpgrade, UpgradeReader } from '../upgrades/reader.ts';
import { withTemporal, type Temporal } from '../upgrades/temporal.ts';
import type { UpgradeView } from '../upgrades/view.ts';

/** One reading of a fleet rollout. */
export interface FleetView extends Pick<UpgradeView, 'id' | 'uiUrl' | 'embedded' | 'open' | 'contact'> {
  header: FleetHeader;
  fleet: Fleet;
  progress: FleetProgress;
  journal: FleetJournal;
  status: FleetStatus;
  endedAtMs?: number;
  /** By member index, the open upgrades. */
  upgrades: Map<number, UpgradeView>;
}

/** Reads a fleet rollout from what Temporal has stored, so it needs no Temporal worker. */
export class FleetReader {
  private fleet?: Fleet;
  private upgradeReaders = new Map<string, UpgradeReader>();

  constructor(
    readonly temporal: Temporal,
    readonly id: string,
  ) {}

  async read(): Promise<FleetView> {
    const { temporal, id } = this;
    const description = await describe(temporal, id);
    const { fleet: header, progress: stored, journal } = (description?.memo ?? {}) as Partial<FleetMemo>;
    if (description?.type !== WORKFLOW_TYPES.fleet || !header)
      throw noSuchFleet(`there is no fleet rollout with the id ${id}`);
    if (!isReadableFormat(header.format))
      throw new BelayError('blocked', `${id} is in format ${header.format}`, {
        remedy: 'Use the belay that started it.',
      });
    const fleet = (this.fleet ??= ((await inputOf(temporal, id)) as FleetRequest).fleet);
    const progress = stored ?? newProgress(fleet, header.startedAtMs);
    const open = isOpen(description);
    const status = fleetStatusOf(fleet, progress, Date.now());
    const cutShort = {
      state: 'failed',
      reason: 'its workflow was terminated; belay list shows whether its operations are still open',
      holds: [],
    } satisfies Partial<FleetStatus>;
    const served =
      !open || (await temporal.call(() => temporal.service.workerAlive(queueOwnerOf(id, fleet.name))));
    return {
      id,
      header,
      fleet,
      progress,
      journal: journal ?? { orders: [], holds: [] },
      status: open || progress.ended ? status : { ...status, ...cutShort },
      open,
      endedAtMs: open ? undefined : description.closeTime?.getTime(),
      contact: served ? 'live' : 'no-worker',
      embedded: temporal.service.embedded,
      uiUrl: temporal.service.uiUrl(id),
      upgrades: await this.readUpgrades(fleet, progress),
    };
  }

  private async readUpgrades(fleet: Fleet, progress: FleetProgress): Promise<FleetView['upgrades']> {
    const readers = indexesThat('isOpen', progress).flatMap((index) => {
      const member = fleet.members[index];
      const id = member && upgradeIdOf(member, triesOf(progress, index));
      return id === undefined
        ? []
        : { index, reader: this.upgradeReaders.get(id) ?? new UpgradeReader(this.temporal, id) };
    });
    // A reader has its plan cached, so keep it, but only while its upgrade is open.
    this.upgradeReaders = new Map(readers.map(({ reader }) => [reader.id, reader]));
    const views = await Promise.all(readers.map(({ reader }) => reader.read().catch(unlessMissing)));
    return new Map(readers.flatMap(({ index }, at) => (views[at] ? [[index, views[at]] as const] : [])));
  }
}

/** An upgrade may not have started yet, or be past the namespace's retention. */
export function unlessMissing(error: unknown): undefined {
  if (!(error instanceof NoSuchUpgrade)) throw error;
  return undefined;
}

/** Reads each again, since the listing may still show one that has just ended. */
export async function stillOpenFleets(temporal: Temporal): Promise<OpenFleet[]> {
  const listed = await temporal.call(openFleets);
  const descriptions = await Promise.all(listed.map(({ id }) => describe(temporal, id)));
  return listed.filter((_, at) => isOpen(descriptions[at]));
}

export async function withFleet<T>(
  wanted: { id: string | undefined; orLatest?: boolean },
  work: (reader: FleetReader) => Promise<T>,
): Promise<T> {
  // Do not start a server just to find that it has no rollouts.
  if (!hasTemporalState()) throw noSuchFleet('there is no fleet rollout yet');
  return withTemporal(async (temporal) =>
    work(new FleetReader(temporal, wanted.id ?? (await choose(temporal, wanted.orLatest)))),
  );
}

async function choose(temporal: Temporal, orLatest = false): Promise<string> {
  const open: OpenFleet[] = [];
  for (const each of await stillOpenFleets(temporal)) {
    const isDeadDemo =
      each.header.digest === undefined && !(await temporal.service.workerAlive(queueOwnerOf(each.id, '')));
    if (!isDeadDemo) open.push(each);
  }
  if (open.length > 1) {
    const details = { seen: open.map(({ id }) => id), remedy: 'Name the one that you mean with --id.' };
    throw new BelayError('bad-input', `${open.length} fleet rollouts are open`, details);
  }
  const query = `WorkflowType = '${WORKFLOW_TYPES.fleet}' AND ExecutionStatus != 'ContinuedAsNew'`;
  const id = open[0]?.id ?? (orLatest ? (await listRuns(temporal, query)).at(-1)?.workflowId : undefined);
  if (id === undefined)
    throw noSuchFleet(orLatest ? 'there is no fleet rollout yet' : 'no fleet rollout is open');
  return id;
}

function noSuchFleet(message: string): BelayError {
  return new BelayError('bad-input', message, {
    remedy: 'Check BELAY_HOME or the Temporal service. belay fleet upgrade starts a rollout.',
  });
}
