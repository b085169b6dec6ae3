import { readSavedPlan } from '../../config/saved-plan.ts';
import { requireSecrets } from '../../config/secrets.ts';
import type { Purpose } from '../../domain/operations/index.ts';
import { hasTemporalState } from '../../worker/service.ts';
import { EXIT } from '../exit.ts';
import type { UpgradeFlags } from '../flags.ts';
import { upgradeDocument } from '../render/documents.ts';
import type { Output } from '../render/screen.ts';
import { referenceLines } from '../render/status.ts';
import { listUpgrades } from './catalogue.ts';
import { followAndReport } from './follow.ts';
import { UpgradeReader } from './reader.ts';
import { withTemporal } from './temporal.ts';

/**
 * Makes a retried job harmless: if this saved plan is open or done, it follows that run, and returns the exit status.
 * It lifts no pause and no halt.
 */
export async function attachToPlan(
  purpose: Purpose,
  flags: UpgradeFlags,
  output: Output,
): Promise<number | undefined> {
  if (flags.plan === undefined) return undefined;
  const { digest, spec } = readSavedPlan(flags.plan);
  if ((spec.maintenance?.kind ?? 'upgrade') !== purpose || !hasTemporalState()) return undefined;
  return withTemporal(async (temporal) => {
    const latest = (await listUpgrades(temporal)).find(({ header }) => header.planDigest === digest);
    if (!latest) return undefined;
    const reader = new UpgradeReader(temporal, latest.id);
    const view = await reader.read();
    if (!view.open && view.status.state !== 'done') return undefined;

    const { screen } = output;
    const { cluster, access, startedBy } = view.header;
    screen.say(`This plan ${view.open ? 'is under way' : 'is done'}: ${startedBy} started it.`);
    screen.print([...referenceLines(view, screen.width), []]);
    if (view.contact === 'no-worker' && access)
      await temporal.service.reviveWorker(cluster, access, () => requireSecrets(view.spec));
    if (!flags.detach) return followAndReport(reader, output);
    output.result(upgradeDocument(view));
    return EXIT.done;
  });
}
