import { BelayError } from '../../domain/errors.ts';
import { announce, presentIn } from './presence.ts';
import { waitFor } from './wait.ts';

const LOCK_TIMEOUT_MS = 120_000;

/**
 * Runs the work under a lock that is released if the process dies. Each contender announces itself before it checks for
 * others, so of any two, at least one sees the other and backs off.
 */
export async function withLock<T>(folder: string, work: () => T | Promise<T>): Promise<T> {
  const release = await waitFor(LOCK_TIMEOUT_MS, () => {
    const withdraw = announce(folder);
    let isAlone = false;
    try {
      isAlone = presentIn(folder).length === 1;
    } finally {
      // Withdraw even if presentIn throws, or this process would block all others for as long as it runs.
      if (!isAlone) withdraw();
    }
    return isAlone && withdraw;
  });
  if (!release) {
    const holders = presentIn(folder).map(({ pid }) => pid);
    throw new BelayError(
      'blocked',
      `another belay (pid ${holders.join(', ')}) still holds the lock on ${folder}`,
      {
        remedy: 'If that process is suspended, continue it or kill it, and try again.',
      },
    );
  }
  try {
    return await work();
  } finally {
    release();
  }
}
