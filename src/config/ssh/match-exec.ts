import { spawnSync } from 'node:child_process';

import { refuseAt } from './options.ts';

const TIMEOUT_MS = 10_000;

/** Runs the command of a `Match exec`, as ssh does. Throws if it does not end in time. */
export function succeeds(line: string, folder: string, where: string): boolean {
  const { status } = spawnSync(process.env.SHELL || '/bin/sh', ['-c', line], {
    cwd: folder,
    stdio: 'ignore',
    timeout: TIMEOUT_MS,
    killSignal: 'SIGKILL',
  });
  if (status !== null) return status === 0;
  const cause = `the command of Match exec did not start, or did not end in ${TIMEOUT_MS / 1000} s`;
  return refuseAt(where, cause, 'Correct the command, or give --ssh-config a file without it.');
}
