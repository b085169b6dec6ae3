import { hasTemporalState } from '../../worker/service.ts';
import { EXIT } from '../exit.ts';
import type { OutputFlags } from '../flags.ts';
import { listDocument } from '../render/documents.ts';
import { listLines } from '../render/list.ts';
import { Output } from '../render/screen.ts';
import { listUpgrades } from '../upgrades/catalogue.ts';
import { withTemporal } from '../upgrades/temporal.ts';

export async function run(flags: OutputFlags): Promise<number> {
  const output = new Output(flags);
  const upgrades = hasTemporalState() ? await withTemporal(listUpgrades) : [];
  output.result(listDocument(upgrades), listLines(upgrades, output.screen.width, Date.now()));
  return EXIT.done;
}
