/** How long the worker waits for one of a node's services. */
import { lookFailed, type Remote } from './remote.ts';

/** As in look.sh, whose `patiently` does the same for a job. */
const FIRST_WAIT_MS = 3000;
const LONG_WAIT_MS = 15_000;

/** `closed` says why there was no conversation. */
export type Outcome<Answer> = { answer: Answer } | { closed: string } | { silentForMs: number };

/** A silence is returned only after a wait that was long for this node. */
export async function withLongerRetry<Answer>(
  remote: Remote,
  ask: (waitMs: number) => Promise<Outcome<Answer>>,
): Promise<Outcome<Answer>> {
  const first = await ask(FIRST_WAIT_MS);
  if (!('silentForMs' in first)) return first;
  const slowness = await remote.slowness();
  const second = await ask(slowness * LONG_WAIT_MS);
  if ('silentForMs' in second && (await remote.slowness()) > 2 * slowness)
    throw lookFailed('the node slowed down while belay waited for an answer');
  return second;
}
