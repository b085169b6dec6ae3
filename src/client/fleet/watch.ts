import type { OutputFlags } from '../flags.ts';
import { Output } from '../render/screen.ts';
import { referenceLines } from '../render/status.ts';
import { followFleetAndReport } from './follow.ts';
import { withFleet } from './reader.ts';

export function run(flags: OutputFlags & { id?: string }): Promise<number> {
  const output = new Output(flags);
  return withFleet({ id: flags.id, orLatest: true }, async (reader) => {
    output.screen.print([...referenceLines(await reader.read(), output.screen.width), []]);
    return followFleetAndReport(reader, output);
  });
}
