import { cancellationSignal, sleep } from '@temporalio/activity';
import { asEvidence } from '../../domain/diagnosis/evidence.ts';
import type { FleetDrivers } from '../../domain/drivers/fleet.ts';
import { formatDuration } from '../../domain/format.ts';
import { secretsOf, type HealthGate } from '../../domain/integrations/integrations.ts';
import { firstClosedGate } from '../integrations/health-gates.ts';

interface GateWatch {
  gates: HealthGate[];
  variables: Record<string, string>;
  withheldVariables: string[];
  intervalMs: number;
  /** How long a gate may stay closed. */
  patienceMs: number;
  /** The first look after this time at which all gates pass ends the watch. */
  untilMs: number;
}

/** Returns why a gate has stayed closed, or null. */
export async function watchGates(drivers: FleetDrivers, watch: GateWatch): Promise<string | null> {
  const { gates, variables, withheldVariables, intervalMs, patienceMs, untilMs } = watch;
  const integrations = drivers.integrations(withheldVariables, cancellationSignal());
  let closedAtMs: number | undefined;
  for (;;) {
    const closed = await firstClosedGate(gates, { integrations, variables, secrets: secretsOf({ gates }) });
    if (!closed && Date.now() >= untilMs) return null;
    closedAtMs = closed && (closedAtMs ?? performance.now());
    if (closed && performance.now() - (closedAtMs ?? 0) >= patienceMs)
      return asEvidence(`${closed.message} (for ${formatDuration(patienceMs)})`);
    await sleep(closed ? intervalMs : Math.max(1, Math.min(intervalMs, untilMs - Date.now())));
  }
}
