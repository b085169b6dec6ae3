import type { OutputFlags } from '../flags.ts';
import { Output } from '../render/screen.ts';
import { referenceLines } from '../render/status.ts';
import { withUpgrade } from '../upgrades/catalogue.ts';
import { followAndReport } from '../upgrades/follow.ts';

export function run(id: string | undefined, flags: OutputFlags): Promise<number> {
  const output = new Output(flags);
  return withUpgrade({ id, orLatest: true }, async (reader) => {
    output.screen.print([...referenceLines(await reader.read(), output.screen.width), []]);
    return followAndReport(reader, output);
  });
}
