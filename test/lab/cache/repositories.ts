// Signed repositories for apt, dnf and zypper.
import { dirname, join } from 'node:path';
import { run } from '../command.ts';
import { paths, source } from '../layout.ts';
import { CONTAINERD } from '../runtime/choice.ts';
import { cached, entryFor, runInstaller, scratchFolder } from './entry.ts';
import { unpackDeb } from './runtime-releases.ts';

/** `inputs` gives the folder that the recipe reads. */
export function repositoriesOf(
  extras: string,
  recipe: string,
  words: string[] = [],
  inputs: () => Promise<string> = scratchFolder,
): Promise<string> {
  const [packaging, script] = ['cache/packaging.sh', `cache/${recipe}.sh`];
  return cached(entryFor([recipe, ...words].join('-'), packaging, script), async (draft) =>
    runInstaller(['bash', source(script), extras, await inputs(), draft, ...words]),
  );
}

/** In the mirror, as containerd.example. */
export async function publishContainerdPackages(extras: string): Promise<void> {
  const suites = { [CONTAINERD.v1_7]: 'trixie', [CONTAINERD.v2]: 'sid' };
  const repositories = await repositoriesOf(extras, 'containerd-packages', Object.keys(suites), async () => {
    const inputs = await scratchFolder();
    for (const [version, suite] of Object.entries(suites)) {
      await run([
        'mv',
        dirname(await unpackDeb(extras, suite, 'containerd', version)),
        join(inputs, version),
      ]);
    }
    return inputs;
  });
  await run(['ln', '-sfn', repositories, join(paths.mirror, 'containerd.example')]);
}
