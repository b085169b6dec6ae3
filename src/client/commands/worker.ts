import { loadAccess } from '../../config/settings.ts';
import { runStandingWorker } from '../../worker/standing.ts';
import { EXIT } from '../exit.ts';
import type { AccessFlags } from '../flags.ts';
import { stamped } from '../render/journal.ts';
import { Screen } from '../render/screen.ts';

export async function run(flags: AccessFlags): Promise<number> {
  const log = new Screen(process.stderr);
  await runStandingWorker(loadAccess(flags), (entry: string) => {
    log.print([stamped(entry, new Date())]);
  });
  return EXIT.done;
}
