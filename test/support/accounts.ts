// For tests that run as root, and act as other accounts. Every Linux system has these two.
import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { findTemporalProgram } from '../../src/worker/temporal/program.ts';

export const ORDINARY = 'daemon';
export const STRANGER = 'nobody';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

const idOf = (flag: string, account: string) =>
  execFileSync('id', [flag, account], { encoding: 'utf8' }).trim();

/** The words that run a command as the account, with none of root's rights. */
export function as(account: string): string[] {
  if (account === 'root') return [];
  return [
    'setpriv',
    `--reuid=${idOf('-u', account)}`,
    `--regid=${idOf('-g', account)}`,
    '--clear-groups',
    '--',
  ];
}

/** belay, Node and Temporal's program where every account can run them, as root's own may lie in its home. */
export async function installForAll() {
  const folder = mkdtempSync(join(tmpdir(), 'belay-install-'));
  chmodSync(folder, 0o755);
  execFileSync('cp', ['-a', 'package.json', 'dist', 'node_modules', folder], { cwd: ROOT });
  const [node, temporal] = [join(folder, 'node'), join(folder, 'temporal')];
  copyFileSync(process.execPath, node);
  copyFileSync(await findTemporalProgram(), temporal);
  execFileSync('chmod', ['-R', 'a+rX', folder]);
  return { folder, node, temporal, main: join(folder, 'dist/client/main.js') };
}
