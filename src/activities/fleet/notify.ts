import { ApplicationFailure, cancellationSignal } from '@temporalio/activity';
import type { FleetDrivers } from '../../domain/drivers/fleet.ts';
import { expected } from '../../domain/errors.ts';
import type { FleetNotice } from '../../domain/fleet/notices.ts';
import type { Webhook } from '../../domain/integrations/integrations.ts';
import { bodyFor } from '../../domain/integrations/notices.ts';
import { post } from '../integrations/notify.ts';

export async function notifyOfFleet(
  drivers: FleetDrivers,
  webhook: Webhook,
  notice: FleetNotice,
): Promise<void> {
  const integrations = drivers.integrations([], cancellationSignal());
  const problem = await post(integrations, webhook, bodyFor(webhook, notice)).catch((error: unknown) => {
    throw ApplicationFailure.nonRetryable(expected(error).message);
  });
  if (problem) throw ApplicationFailure.retryable(problem.message);
}
