import { WorkflowNotFoundError } from '@temporalio/client';
import { requireSecrets } from '../../config/secrets.ts';
import { BelayError, expected } from '../../domain/errors.ts';
import { fleetRefusalOf, type FleetCommand, type FleetReceipt } from '../../domain/fleet/commands.ts';
import { queueOwnerOf } from '../../domain/fleet/workflow.ts';
import { wordsOf } from '../../domain/rollout/orders.ts';
import { operator } from '../operator.ts';
import { RECEIPT_TIMEOUT_MS } from '../upgrades/send-command.ts';
import { pollUntil, type Temporal } from '../upgrades/temporal.ts';
import type { FleetReader, FleetView } from './reader.ts';

interface FleetDelivery {
  command: FleetCommand;
  /** Whether the workflow has received the command. If not, Temporal keeps it for the next Temporal worker. */
  acknowledged: boolean;
  view: FleetView;
}

/** Signals the command and waits for its receipt, so the next read shows its effect. */
export async function deliverToFleet(reader: FleetReader, unsigned: FleetCommand): Promise<FleetDelivery> {
  const { temporal, id } = reader;
  const command = { ...unsigned, by: operator() };
  const { verb, ...payload } = command;
  const before = await reader.read();
  const refusal = before.open ? fleetRefusalOf(command, before.fleet, before.progress) : ENDED;
  if (refusal) throw refused(command, refusal);
  await temporal
    .call((client) => client.workflow.getHandle(id).signal(verb, payload))
    .catch((error: unknown) => {
      throw error instanceof WorkflowNotFoundError ? refused(command, ENDED) : error;
    });

  // After the signal, so that the Temporal worker sees an abort before it starts another cluster. A pause needs one
  // too, to reach the upgrades.
  await reviveFleetWorker(temporal, before).catch((thrown: unknown) => {
    const { kind, message, details } = expected(thrown);
    const recorded = `the command "${wordsOf(command)}" is recorded, but no worker could start`;
    const remedy = details.remedy?.replace('belay resume', 'belay fleet resume');
    throw new BelayError(kind, `${recorded}: ${message}`, { ...details, remedy });
  });

  const lastNumber = before.journal.orders.at(-1)?.number ?? 0;
  const receiptIn = ({ journal }: FleetView): FleetReceipt | undefined =>
    journal.orders.find(
      (each) => each.number > lastNumber && each.by === command.by && wordsOf(each) === wordsOf(command),
    );
  const view = await pollUntil(
    () => reader.read(),
    (seen) => receiptIn(seen) !== undefined || !seen.open,
    before.contact === 'live' || (before.embedded && before.header.digest) ? RECEIPT_TIMEOUT_MS : 0,
  );
  const receipt = receiptIn(view);
  if (receipt?.refusal ?? (!receipt && !view.open)) throw refused(command, receipt?.refusal ?? ENDED);
  return { command, acknowledged: receipt !== undefined, view };
}

/** The fleet's Temporal worker then starts those of its clusters. */
export async function reviveFleetWorker(
  { service }: Temporal,
  { id, header, contact }: FleetView,
): Promise<void> {
  if (contact === 'no-worker' && header.digest !== undefined)
    await service.reviveWorker(queueOwnerOf(id, header.name), {}, () => requireSecrets(header));
}

const ENDED = 'the fleet rollout has ended';

function refused(command: FleetCommand, reason: string): BelayError {
  return new BelayError('bad-input', `cannot ${wordsOf(command)}: ${reason}`, {
    remedy: 'belay fleet status shows where it stands.',
  });
}
