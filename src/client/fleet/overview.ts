/** `belay fleet status`. */
import { once } from 'node:events';
import pLimit from 'p-limit';
import { lookAtAddons, lookAtApi, lookAtCertificates } from '../../activities/fleet/overview.ts';
import { readFleet, type ListedCluster } from '../../config/fleet.ts';
import { loadSettings } from '../../config/settings.ts';
import { isOutage, messageOf } from '../../domain/errors.ts';
import type { Overview } from '../../domain/fleet/overview.ts';
import { formatDuration } from '../../domain/format.ts';
import { abortAfter } from '../../files/timeout.ts';
import { hasTemporalState } from '../../worker/service.ts';
import { connectDrivers } from '../../worker/wiring.ts';
import { EXIT } from '../exit.ts';
import { Output } from '../render/screen.ts';
import { referenceLines } from '../render/status.ts';
import { blocks } from '../render/text.ts';
import { withTemporal } from '../upgrades/temporal.ts';
import type { OverviewFlags } from './flags.ts';
import { FleetReader, stillOpenFleets, type FleetView } from './reader.ts';
import { fleetDocument } from './render/documents.ts';
import { overviewDocument, overviewLines, type OverviewRow } from './render/overview.ts';
import { fleetBoardLines, fleetConclusionLines } from './render/status.ts';
import { printError } from '../render/error.ts';

/** Logins cost far more than requests to an API, which all go out at once. */
const LOGINS_AT_ONCE = 16;

export async function run(flags: OverviewFlags): Promise<number> {
  const output = new Output(flags);
  const { width } = output.screen;
  const { name, clusters, stages } = readFleet(flags.file);
  const logins = pLimit(LOGINS_AT_ONCE);
  output.progress.busy('Asking the clusters');
  const [view, rows] = await Promise.all([
    openRolloutOf(name),
    Promise.all(
      clusters.map(async (cluster): Promise<OverviewRow> => ({
        name: cluster.name,
        stage: stages[cluster.stage]?.name ?? '',
        ...(await lookAt(cluster, flags.timeout * 1000, logins)),
      })),
    ),
  ]).finally(() => output.progress.erase());

  const rollout = view
    ? [
        fleetBoardLines(view, { width, height: Infinity }),
        referenceLines(view, width),
        fleetConclusionLines(view, width),
      ]
    : [];
  output.result(
    { fleet: name, ...overviewDocument(rows), rollout: view && fleetDocument(view) },
    blocks(overviewLines(rows, width, Date.now()), ...rollout),
  );
  return rows.some(({ unread }) => unread.api !== undefined) ? EXIT.failed : EXIT.done;
}

/** The table does not need Temporal, so an outage of that leaves it whole. */
async function openRolloutOf(name: string): Promise<FleetView | undefined> {
  if (!hasTemporalState()) return undefined;
  return withTemporal(async (temporal) => {
    const open = (await stillOpenFleets(temporal)).find(
      ({ header }) => header.name === name && header.digest,
    );
    return open && new FleetReader(temporal, open.id).read();
  }).catch((error: unknown) => {
    if (!isOutage(error)) throw error;
    printError(error);
    return undefined;
  });
}

async function lookAt(
  { sources }: ListedCluster,
  timeoutMs: number,
  logins: ReturnType<typeof pLimit>,
): Promise<Overview> {
  const part = async (
    what: keyof Overview['unread'],
    look: (signal: AbortSignal) => Promise<Overview>,
  ): Promise<Overview> => {
    const signal = abortAfter(timeoutMs);
    const silence = { unread: { [what]: `no answer in ${formatDuration(timeoutMs)}` } };
    return Promise.race([look(signal), once(signal, 'abort').then(() => silence)]).catch((error: unknown) =>
      signal.aborted ? silence : { unread: { [what]: messageOf(error) } },
    );
  };
  try {
    const { spec, access } = loadSettings({}, 'saved', sources);
    const connecting = connectDrivers(access);
    const api = await part('api', async (signal) => lookAtApi((await connecting).open(signal)));
    // A dynamic inventory may still be running.
    const connection = await Promise.race([connecting, Promise.resolve(undefined)]);
    if (!connection) return api;
    const kubernetes = api.versions?.at(-1);
    const parts = await Promise.all([
      kubernetes === undefined
        ? api
        : part('addons', (signal) => lookAtAddons(connection.open(signal), spec, kubernetes)),
      // With an inventory, expired certificates show even though they have taken the API down.
      api.uid === undefined && !access.inventory
        ? api
        : logins(() => part('certificates', (signal) => lookAtCertificates(connection.open(signal)))),
    ]).finally(() => connection.close());
    return parts.reduce((all, each) => ({ ...all, ...each, unread: { ...all.unread, ...each.unread } }), api);
  } catch (error) {
    return { unread: { api: messageOf(error) } };
  }
}
