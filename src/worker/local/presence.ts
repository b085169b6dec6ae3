import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type ProcessId, identify, isRunning } from './process.ts';

/**
 * Creates a file for this process in the folder, and returns a function that removes it. The file counts only while the
 * process runs, so a kill leaves nothing that has to expire.
 */
export function announce(folder: string): () => void {
  const { pid, birth } = identify(process.pid);
  const path = join(folder, [pid, birth, randomUUID()].join('_'));
  mkdirSync(folder, { recursive: true });
  writeFileSync(path, '');
  return () => rmSync(path, { force: true });
}

/** One entry for each process that is alive. Removes the files of dead ones. */
export function presentIn(folder: string): ProcessId[] {
  if (!existsSync(folder)) return [];
  return readdirSync(folder).flatMap((name) => {
    // Skip foreign files, such as the Finder's .DS_Store.
    const [, pid, birth] = /^([1-9]\d*)_([^_]+)_/.exec(name) ?? [];
    if (birth === undefined) return [];
    const id = { pid: Number(pid), birth };
    if (isRunning(id)) return [id];
    rmSync(join(folder, name), { force: true });
    return [];
  });
}
