import { listAddons } from '../../activities/addons/list.ts';
import { EXIT } from '../exit.ts';
import type { AccessFlags, OutputFlags } from '../flags.ts';
import { lookAtCluster } from '../look.ts';
import { addonLines, addonsDocument } from '../render/addons.ts';
import { Output } from '../render/screen.ts';
import { paragraph, toned } from '../render/text.ts';

const TIMEOUT_MS = 10 * 60_000;

export async function run(flags: AccessFlags & OutputFlags): Promise<number> {
  const output = new Output(flags);
  const { screen, progress } = output;
  const { addons, unread } = await lookAtCluster(flags, progress, TIMEOUT_MS, listAddons);
  const warnings =
    unread === undefined
      ? []
      : [`not all of Helm's releases are read, so the list may be incomplete: ${unread}`];
  progress.print(warnings.flatMap((each) => paragraph([toned('warn', 'warning: ')], each, progress.width)));
  output.result({ ...addonsDocument(addons), warnings }, addonLines(addons, screen.width));
  return EXIT.done;
}
