import { requireSecrets } from '../../config/secrets.ts';
import { loadAccess } from '../../config/settings.ts';
import { readSources } from '../../config/sources.ts';
import { notInEffect } from '../../config/unused.ts';
import { listSome } from '../../domain/format.ts';
import type { AccessFlags, OperatorCommandFlags } from '../flags.ts';
import { Output } from '../render/screen.ts';
import { warningLines } from '../render/warnings.ts';
import { withUpgrade } from '../upgrades/catalogue.ts';
import { announce, checkCommand, conclude, deliver, describeHold } from '../upgrades/send-command.ts';
import type { UpgradeView } from '../upgrades/view.ts';

export async function run(
  id: string | undefined,
  flags: OperatorCommandFlags & AccessFlags,
): Promise<number> {
  const output = new Output(flags);
  const sources = readSources(flags);
  const given = loadAccess(flags, sources);

  return withUpgrade({ id }, async (reader) => {
    const view = await reader.read();
    checkCommand({ verb: 'resume' }, view);
    output.progress.print(warningLines(notInEffect(sources, view.spec), output.progress.width));
    const { cluster, access } = view.header;
    if (access && view.embedded) {
      // The new Temporal worker inherits this command's environment, so the secrets must be set here.
      requireSecrets(view.spec);
      const { service } = reader.temporal;
      const last = service.lastWorker(cluster);
      await service.startWorker(cluster, { ...(last.access ?? access), ...given });
      if (last.missingVariables.length > 0) {
        const names = listSome(last.missingVariables, 20);
        output.screen.say(
          `The new worker has this shell's variables. Unlike the previous worker, it lacks ${names}.`,
        );
      }
    } else if (access && Object.keys(given).length > 0) {
      output.screen.say(
        'On this Temporal service, other credentials are given to belay worker, not to resume.',
      );
    }
    const delivery = await deliver(reader, { verb: 'resume', reason: flags.reason });
    announce(delivery, consequence, output);
    return conclude(reader, delivery, flags, output);
  });
}

function consequence(view: UpgradeView): string {
  return (
    describeHold(view) ??
    `Resumed. The ${view.header.purpose} is ${view.status.state}: ${view.status.reason}.`
  );
}
