import { EXIT } from '../exit.ts';
import type { OutputFlags } from '../flags.ts';
import { upgradeDocument } from '../render/documents.ts';
import { Output } from '../render/screen.ts';
import { statusLines } from '../render/status.ts';
import { withUpgrade } from '../upgrades/catalogue.ts';

export async function run(id: string | undefined, flags: OutputFlags): Promise<number> {
  const output = new Output(flags);
  const view = await withUpgrade({ id, orLatest: true }, (reader) => reader.read(Infinity));
  output.result(upgradeDocument(view), statusLines(view, output.screen.width, Date.now()));
  return EXIT.done;
}
