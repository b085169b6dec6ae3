import type { Drivers } from '../../domain/drivers/index.ts';
import { BelayError } from '../../domain/errors.ts';
import { explainPressure } from '../../domain/facts/pressure.ts';
import type { NodeTask, UpgradeTask } from '../../domain/visit/visit.ts';

/** A node under pressure fails many steps, each with a different error. This adds the pressure to any such error. */
export async function namingPressure<Result>(
  drivers: Drivers,
  { node }: UpgradeTask & Partial<NodeTask>,
  work: Promise<Result>,
): Promise<Result> {
  try {
    return await work;
  } catch (error) {
    const isVerdict =
      error instanceof BelayError && ['node-failed', 'blocked', 'undecided'].includes(error.kind);
    if (!node || !isVerdict || error.details.id === 'node-pressure') throw error;
    const { pressures } = (await drivers.cluster.nodes.get(node.name).catch(() => undefined)) ?? {};
    if (!pressures) throw error;

    const { kind, message, details } = error;
    const { cause, remedy } = explainPressure(node.name, pressures);
    // A known failure keeps its id, which chooses its remedies.
    if (details.id)
      throw new BelayError(kind, message, { ...details, seen: [...(details.seen ?? []), cause] });
    const remedies = [remedy, details.remedy].filter(Boolean).join('; ');
    throw new BelayError(kind, message, { ...details, id: 'node-pressure', cause, remedy: remedies });
  }
}
