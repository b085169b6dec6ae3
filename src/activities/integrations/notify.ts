import type { Integrations } from '../../domain/drivers/integrations.ts';
import { BelayError } from '../../domain/errors.ts';
import type { Webhook } from '../../domain/integrations/integrations.ts';
import { bodyFor, type Notice } from '../../domain/integrations/notices.ts';
import type { Problem } from '../../domain/proof/problem.ts';
import type { UpgradeTask } from '../../domain/visit/visit.ts';
import type { Attempt } from '../execution/attempt.ts';

const POLLS_BETWEEN_TRIES = 9;

/** Retries until the deadline, unless the webhook's status code shows that a retry will not help. */
export async function notify(
  attempt: Attempt,
  { spec }: UpgradeTask,
  webhook: Webhook,
  notice: Notice,
): Promise<void> {
  let tries = 0;
  await attempt.until('blocked', async () => {
    if (tries++ > 0) await attempt.pause(POLLS_BETWEEN_TRIES * spec.pollIntervalMs);
    return post(attempt.drivers.integrations, webhook, bodyFor(webhook, notice));
  });
}

/** Returns a problem that another try may end, and throws one that it will not. */
export async function post(
  integrations: Integrations,
  { url }: Webhook,
  body: object,
): Promise<Problem | undefined> {
  const answer = await integrations.post(url, body).catch((error: unknown) => {
    if (error instanceof BelayError && error.kind === 'blocked') return error;
    throw error;
  });
  if (answer instanceof BelayError) return { message: answer.message };
  if (answer >= 200 && answer < 300) return undefined;
  const message = `the webhook answers ${answer}`;
  if (answer >= 500 || answer === 429) return { message };
  throw new BelayError('blocked', message);
}
