import { sleep } from '@temporalio/activity';
import pLimit from 'p-limit';
import { asEvidence } from '../../domain/diagnosis/evidence.ts';
import type { FleetDrivers } from '../../domain/drivers/fleet.ts';
import { messageOf } from '../../domain/errors.ts';
import { is, memberStateOf } from '../../domain/fleet/progress.ts';
import type { Sighting, Watched } from '../../domain/fleet/workflow.ts';
import { unpack } from '../../domain/rollout/packing.ts';
import { hasPausedItself } from '../../domain/rollout/rollout.ts';
import { lookUpUpgrade } from '../rollout/look-up.ts';

const CALLS_AT_ONCE = 8;
const CALL_TIMEOUT_MS = 30_000;
const SERVE_EVERY_MS = 15_000;

/** Returns why no Temporal worker could be started, or null. */
export function serveCluster(
  drivers: FleetDrivers,
  { cluster, access }: Pick<Watched, 'cluster' | 'access'>,
  isNewTurn: boolean,
): Promise<string | null> {
  return drivers.serve(cluster, access, isNewTurn).then(
    () => null,
    (error: unknown) => asEvidence(messageOf(error)),
  );
}

/**
 * Returns once a cluster differs from what is known of it, and keeps their Temporal workers alive meanwhile. With no
 * interval, it looks once. It reads memos, so it also learns of an upgrade that was terminated.
 */
export async function watchClusters(
  drivers: FleetDrivers,
  watched: Watched[],
  intervalMs: number | null,
): Promise<Sighting[]> {
  const limit = pLimit(CALLS_AT_ONCE);
  let servedAtMs = -Infinity;
  for (;;) {
    const serves = intervalMs !== null && performance.now() - servedAtMs >= SERVE_EVERY_MS;
    const seen = await limit.map(watched, async (each): Promise<Sighting> => {
      const sighting = each.upgradeId === undefined ? each.known : await lookAt(each.upgradeId);
      const needsWorker = sighting.state === 'planning' || is('isOpen', sighting.state);
      const unserved = serves && needsWorker ? await serveCluster(drivers, each, false) : each.known.unserved;
      return { ...sighting, unserved: unserved ?? undefined };
    });
    if (serves) servedAtMs = performance.now();
    if (intervalMs === null || watched.some(({ known }, at) => differ(known, seen[at]))) return seen;
    await sleep(intervalMs);
  }
}

function differ(known: Sighting, seen: Sighting | undefined): boolean {
  // A reason may quote a log, whose lines differ at each try.
  return known.state !== seen?.state || known.pause !== seen.pause || !known.unserved !== !seen.unserved;
}

async function lookAt(upgradeId: string): Promise<Sighting> {
  const upgrade = await lookUpUpgrade(upgradeId, CALL_TIMEOUT_MS);
  if (!upgrade) return { state: 'failed' };
  const { memo, isOpen } = upgrade;
  const rollout = memo.progress && unpack(memo.progress.rollout);
  const state = memberStateOf(rollout, isOpen);
  return isOpen && rollout?.paused
    ? { state, pause: hasPausedItself(rollout) ? 'own' : 'ordered' }
    : { state };
}
