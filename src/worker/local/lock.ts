import { BelayError } from '../../domain/errors.ts';
import { announce, presentIn } from './presence.ts';
import { waitFor } from './wait.ts';

const LOCK_TIMEOUT_MS = 120_000;

/**
 * Runs the work under a lock that dies with its process. Each contender announces itself before it looks for
 * others, so of any two, at least one sees its rival and steps back.
 */
export async function withLock<T>(folder: string, work: () => T | Promise<T>): Promise<T> {
  const release = await waitFor(LOCK_TIMEOUT_MS, () => {
    const withdraw = announce(folder);
    let isAlone = false;
    try {
      isAlone = presentIn(folder).length === 1;
    } finally {
      // Also after a look that failed, or this process would keep all others out for as long as it runs.
      if (!isAlone) withdraw();
    }
    return isAlone && withdraw;
  });
  if (!release) {
    const holders = presentIn(folder).map(({ pid }) => pid);
    throw new BelayError(
      'blocked',
      `another belay (pid ${holders.join(', ')}) does not let go of ${folder}`,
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
