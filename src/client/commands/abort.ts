import { EXIT } from '../exit.ts';
import type { OperatorCommandFlags } from '../flags.ts';
import { upgradeDocument } from '../render/documents.ts';
import { Output } from '../render/screen.ts';
import { conclusionLines } from '../render/status.ts';
import { isDeadDemo, withUpgrade } from '../upgrades/catalogue.ts';
import { discardDemo } from '../upgrades/discard.ts';
import type { UpgradeReader } from '../upgrades/reader.ts';
import { announce, conclude, deliver } from '../upgrades/send-command.ts';
import { pollUntil } from '../upgrades/temporal.ts';

/** Long enough for the clean-up. A running visit may take far longer, and --watch waits for it. */
const END_TIMEOUT_MS = 60_000;

const CONSEQUENCE =
  "Aborting: no new node starts, started ones finish or roll back, and belay's marks and Lease are removed.";

export function run(id: string | undefined, flags: OperatorCommandFlags): Promise<number> {
  const output = new Output(flags);
  return withUpgrade({ id }, async (reader) => {
    if (isDeadDemo(await reader.read())) return clearAway(reader, output);
    const delivery = await deliver(reader, { verb: 'abort', reason: flags.reason });
    announce(delivery, () => CONSEQUENCE, output);
    if (delivery.acknowledged && !flags.watch) await awaitEnd(reader, output);
    return conclude(reader, delivery, flags, output);
  });
}

async function awaitEnd(reader: UpgradeReader, { screen }: Output): Promise<void> {
  const view = await pollUntil(
    () => reader.read(),
    ({ open }) => !open,
    END_TIMEOUT_MS,
  );
  if (view.open) screen.say(`Still ${view.status.reason}. To see it end: belay watch ${view.id}`);
  else screen.print([[], ...conclusionLines(view, screen.width, Date.now())]);
}

async function clearAway(reader: UpgradeReader, output: Output): Promise<number> {
  await discardDemo(reader);
  output.screen.say(`Removed ${reader.id}, whose simulated cluster ended with its demo.`);
  output.result(upgradeDocument(await reader.read()));
  return EXIT.done;
}
