import { spawnSync } from 'node:child_process';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { paths } from './layout.ts';

// flock(1) locks a descriptor that this process keeps open, so the kernel lets go when the process
// dies, however it dies. No child inherits the descriptor.
let descriptor: number | undefined;

/** For building or destroying the lab: fails while any other process uses it. */
export function lockExclusively(): void {
  if (flock('--exclusive')) return;
  throw new Error(
    `Another run is using the lab in ${paths.root}. Let it finish, or set BELAY_LAB_DIR to get a second lab.`,
  );
}

/** For using the lab: others may use it too, but none may destroy it. */
export function lockShared(): void {
  if (flock('--shared')) return;
  throw new Error(`Another run is bringing the lab in ${paths.root} up or down. Let it finish.`);
}

export function unlock(): void {
  if (descriptor !== undefined) closeSync(descriptor);
  descriptor = undefined;
}

function flock(mode: '--exclusive' | '--shared'): boolean {
  mkdirSync(paths.root, { recursive: true });
  descriptor ??= openSync(paths.lock, 'a');
  // The short wait covers a previous test process that is still exiting.
  const { status, error } = spawnSync('flock', [mode, '--wait', '3', '3'], {
    stdio: ['ignore', 'ignore', 'inherit', descriptor],
  });
  if (error) throw error;
  return status === 0;
}
