import { requireSecrets } from '../../config/secrets.ts';
import { requireScriptFolders } from '../../config/settings.ts';
import { messageOf } from '../../domain/errors.ts';
import { queueOwnerOf } from '../../domain/fleet/workflow.ts';
import { isReadableFormat } from '../../domain/rollout/workflow.ts';
import { createFleetWorker } from '../cluster-worker.ts';
import { backgroundWorkerOf } from '../embedded/background.ts';
import { fleetDrivers } from '../fleet-drivers.ts';
import { pause } from '../local/wait.ts';
import type { OpenFleet } from '../temporal/lookups.ts';
import { withoutRepeats } from './repeats.ts';
import { isUnfinished, LOOK_INTERVAL_MS, runWhile, type WorkerContext } from './serve-upgrade.ts';

/** Serves a fleet rollout's own task queue, if this machine has what its gates and webhooks need. */
export async function serveFleet(
  { link, signal, ...context }: WorkerContext,
  { id, header }: OpenFleet,
): Promise<void> {
  const owner = queueOwnerOf(id, header.name);
  const log = withoutRepeats(context.log);
  const isWanted = async (): Promise<boolean> => !signal.aborted && (await isUnfinished(link, id, owner));

  function problem(): string | undefined {
    if (header.digest === undefined) return 'it is a demo';
    if (!isReadableFormat(header.format)) return 'another version of belay started it';
    if (link.server && backgroundWorkerOf(owner)) return 'a background worker serves it';
    try {
      requireSecrets(header);
      requireScriptFolders(header);
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  }

  while (await isWanted()) {
    try {
      const reason = problem();
      const message = reason ? `left to other workers: ${reason}` : `serving the fleet ${header.name}`;
      log({ level: 'info', message, upgrade: id });
      if (reason === undefined) {
        const worker = await createFleetWorker(link.endpoint, owner, fleetDrivers());
        await runWhile(worker, async () => (await isWanted()) && !problem(), signal);
      }
    } catch (error) {
      log({
        level: 'error',
        message: `its worker failed, and will be started again: ${messageOf(error)}`,
        upgrade: id,
      });
    }
    await pause(LOOK_INTERVAL_MS, signal);
  }
}
