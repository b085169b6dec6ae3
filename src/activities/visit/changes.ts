import type { Drivers } from '../../domain/drivers/index.ts';
import { BelayError } from '../../domain/errors.ts';
import type { NodeTask, UpgradeTask } from '../../domain/visit/visit.ts';

const MAX_CHANGES = 10;

/** Adds to a node's failure what has changed there since its backup, before a rollback puts that back. */
export async function namingChanges<Result>(
  drivers: Drivers,
  { upgradeId, node }: UpgradeTask & Partial<NodeTask>,
  work: Promise<Result>,
): Promise<Result> {
  try {
    return await work;
  } catch (error) {
    if (!node || !(error instanceof BelayError) || error.kind !== 'node-failed') throw error;
    const changed = await drivers
      .host(node)
      .backups.changes(upgradeId)
      .catch(() => []);
    if (changed.length === 0) throw error;
    throw new BelayError(error.kind, error.message, {
      ...error.details,
      changed: changed.slice(0, MAX_CHANGES),
    });
  }
}
