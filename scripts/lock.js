import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const WAIT_MS = 5 * 60_000;

/** Each process that wants the lock puts its id in the folder. It holds the lock if no other live id is there. */
export async function withLock(folder, work) {
  const mine = join(folder, String(process.pid));
  mkdirSync(folder, { recursive: true });
  for (const endMs = Date.now() + WAIT_MS; Date.now() < endMs; await sleep(100 + Math.random() * 200)) {
    writeFileSync(mine, '');
    try {
      const holders = readdirSync(folder).map(Number);
      if (!holders.some((pid) => pid !== process.pid && isAlive(pid))) return await work();
    } finally {
      rmSync(mine, { force: true });
    }
  }
  throw new Error(`another build has not ended; if none is running, remove ${folder}`);
}

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return error.code === 'EPERM';
  }
}
