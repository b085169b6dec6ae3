import type { OperatorCommandFlags } from '../flags.ts';
import { describePause } from '../render/pausing.ts';
import { Output } from '../render/screen.ts';
import { withUpgrade } from '../upgrades/catalogue.ts';
import { announce, conclude, deliver } from '../upgrades/send-command.ts';

export function run(id: string | undefined, flags: OperatorCommandFlags): Promise<number> {
  const output = new Output(flags);
  return withUpgrade({ id }, async (reader) => {
    const delivery = await deliver(reader, { verb: 'pause', reason: flags.reason });
    // Read all running visits: the effect of a pause on a node depends on its current step.
    announce({ ...delivery, view: await reader.read(Infinity) }, describePause, output);
    return conclude(reader, delivery, flags, output);
  });
}
