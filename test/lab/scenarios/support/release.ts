import { join } from 'node:path';
import { cached, runInstaller } from '../../cache/entry.ts';
import { run } from '../../command.ts';
import { paths, source } from '../../layout.ts';

/** The commit whose formats are version 1. */
export const RELEASE = '1871394';

/** That commit's command, built from this repository's history with its own dependencies. */
export async function releasedMain() {
  const folder = await cached(join(paths.cache, `belay-${RELEASE}`), async (draft) => {
    const archive = join(draft, 'source.tar');
    await run(['git', '-C', source('../..'), 'archive', '--output', archive, RELEASE]);
    await run(['tar', '-C', draft, '-xf', archive]);
    await runInstaller(['npm', '--prefix', draft, 'run', 'build']);
  });
  return join(folder, 'dist/client/main.js');
}
