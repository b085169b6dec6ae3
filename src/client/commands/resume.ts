import { requireSecrets } from '../../config/secrets.ts';
import { loadAccess } from '../../config/settings.ts';
import type { AccessFlags, OrderFlags } from '../flags.ts';
import { Output } from '../render/screen.ts';
import { withUpgrade } from '../upgrades/catalogue.ts';
import { announce, checkOrder, conclude, deliver, describeHold } from '../upgrades/order.ts';
import type { UpgradeView } from '../upgrades/view.ts';

export async function run(id: string | undefined, flags: OrderFlags & AccessFlags): Promise<number> {
  const output = new Output(flags);
  const given = loadAccess(flags);

  return withUpgrade({ id }, async (reader) => {
    const view = await reader.read();
    checkOrder({ verb: 'resume' }, view);
    const { cluster, access } = view.header;
    if (access && view.embedded) {
      // The new worker gets this command's environment.
      requireSecrets(view.spec);
      await reader.temporal.service.startWorker(cluster, { ...access, ...given }, { restart: true });
    } else if (access && Object.keys(given).length > 0) {
      output.screen.say(
        'On this Temporal service, other credentials are given to belay worker, not to resume.',
      );
    }
    const delivery = await deliver(reader, { verb: 'resume' });
    announce(delivery, consequence, output);
    return conclude(reader, delivery, flags, output);
  });
}

function consequence(view: UpgradeView): string {
  return describeHold(view) ?? `Resumed. The upgrade is ${view.status.state}: ${view.status.reason}.`;
}
