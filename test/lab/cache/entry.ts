import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { chmod, mkdir, mkdtemp, rename } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { type Argv, run } from '../command.ts';
import { paths, source } from '../layout.ts';
import { step } from '../progress.ts';

/** Builds `folder` unless it exists. It appears by one rename, so a killed build leaves no half of it. */
export async function cached(folder: string, build: (draft: string) => Promise<unknown>): Promise<string> {
  if (existsSync(folder)) return folder;
  const draft = await scratchFolder();
  await step(`build ${relative(paths.root, folder)}`, () => build(draft));
  await mkdir(dirname(folder), { recursive: true });
  await rename(draft, folder);
  return folder;
}

/** A place in the cache that changes with the files that say how to build it. */
export function entryFor(name: string, ...recipes: string[]): string {
  const hash = createHash('sha256');
  for (const recipe of recipes) hash.update(readFileSync(source(recipe)));
  return join(paths.cache, `${name}-${hash.digest('hex').slice(0, 8)}`);
}

/** An empty folder that lasts until the next teardown. */
export async function scratchFolder(): Promise<string> {
  await mkdir(paths.unfinished, { recursive: true });
  const folder = await mkdtemp(join(paths.unfinished, 'draft-'));
  await chmod(folder, 0o755);
  return folder;
}

/** Runs an installer so that its processes and its mounts end with this process, even on SIGKILL. */
export async function runInstaller(argv: Argv): Promise<void> {
  const namespaces = ['unshare', '--pid', '--mount-proc', '--kill-child'];
  await run(['setpriv', '--pdeathsig', 'KILL', ...namespaces, ...argv], { timeoutMs: 900_000 });
}
