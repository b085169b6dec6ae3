/** How long the Temporal worker waits for one of a node's services. */
import { lookFailed, type Remote } from './remote.ts';

/** As in look.sh, whose `with_longer_retry` does the same for a job. */
const FIRST_WAIT_MS = 3000;
const LONG_WAIT_MS = 15_000;

/** `closed` says why no connection was made, or why it ended with no answer. */
export type Outcome<Answer> = { answer: Answer } | { closed: string } | { silentForMs: number };

/** If the first short wait brings no answer, asks again with a wait that is long for this node. */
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
