import { WorkflowNotFoundError } from '@temporalio/client';
import { requireSecrets } from '../../config/secrets.ts';
import { BelayError, expected } from '../../domain/errors.ts';
import { listSome } from '../../domain/format.ts';
import { refusalOf, type OperatorCommand } from '../../domain/rollout/commands.ts';
import { wordsOf } from '../../domain/rollout/orders.ts';
import { halts, type CommandReceipt } from '../../domain/rollout/rollout.ts';
import type { Access } from '../../domain/spec.ts';
import { EXIT } from '../exit.ts';
import type { OperatorCommandFlags } from '../flags.ts';
import { operator } from '../operator.ts';
import { advised, nextCommands } from '../render/advice.ts';
import { upgradeDocument } from '../render/documents.ts';
import { Output } from '../render/screen.ts';
import { wayOn } from '../render/status.ts';
import { isDeadDemo, withUpgrade } from './catalogue.ts';
import { followAndReport } from './follow.ts';
import type { UpgradeReader } from './reader.ts';
import { pollUntil, type Temporal } from './temporal.ts';
import type { UpgradeView } from './view.ts';

/** Longer than Temporal takes to give a dead Temporal worker's task to a new one. */
export const RECEIPT_TIMEOUT_MS = 30_000;

interface Delivery {
  command: OperatorCommand;
  /** Whether the workflow has received the command. If not, Temporal keeps it for the next Temporal worker. */
  acknowledged: boolean;
  view: UpgradeView;
}

/** Sends an operator command, and prints its result. */
export function runOperatorCommand(
  command: OperatorCommand,
  id: string | undefined,
  flags: OperatorCommandFlags,
  consequence: (view: UpgradeView) => string,
): Promise<number> {
  const output = new Output(flags);
  return withUpgrade({ id, node: command.node }, async (reader) => {
    const delivery = await deliver(reader, { ...command, reason: flags.reason });
    announce(delivery, consequence, output);
    return conclude(reader, delivery, flags, output);
  });
}

/** Signals the command and waits for its receipt, so the next read shows its effect. */
export async function deliver(reader: UpgradeReader, unsigned: OperatorCommand): Promise<Delivery> {
  const command = { ...unsigned, by: operator() };
  const before = await reader.read();
  checkCommand(command, before);
  await signalCommand(reader.temporal, reader.id, command);

  // Revive the Temporal worker after the signal, so it sees an abort before it starts another node.
  const { access } = before.header;
  const wakesWorker = before.contact === 'no-worker' && command.verb !== 'pause' && access !== undefined;
  if (wakesWorker && before.embedded) await reviveWorker(reader.temporal, before, access, command);
  const served = before.contact === 'live' || (wakesWorker && before.embedded);

  const lastNumber = before.rollout.orders.at(-1)?.number ?? 0;
  const receiptIn = ({ rollout }: UpgradeView): CommandReceipt | undefined =>
    rollout.orders.find(
      ({ number, verb, node, by }) =>
        number > lastNumber && verb === command.verb && node === command.node && by === command.by,
    );
  const view = await pollUntil(
    () => reader.read(),
    (seen) => receiptIn(seen) !== undefined || !seen.open,
    served ? RECEIPT_TIMEOUT_MS : 0,
  );
  const receipt = receiptIn(view);
  if (receipt?.refusal) throw refused(command, receipt.refusal);
  if (!receipt && !view.open) throw refused(command, 'the operation has ended');
  return { command, acknowledged: receipt !== undefined, view };
}

async function reviveWorker(
  { service }: Temporal,
  { header, spec }: UpgradeView,
  access: Access,
  command: OperatorCommand,
): Promise<void> {
  try {
    await service.reviveWorker(header.cluster, access, () => requireSecrets(spec));
  } catch (thrown) {
    const { kind, message, details } = expected(thrown);
    const recorded = `the command "${wordsOf(command)}" is recorded for belay resume, but no worker could start`;
    throw new BelayError(kind, `${recorded}: ${message}`, details);
  }
}

export function checkCommand(command: OperatorCommand, view: UpgradeView): void {
  const refusal = refusalOf(command, view.plannedVisits, view.rollout, view.spec);
  if (refusal) throw refused(command, refusal);
  if (isDeadDemo(view)) throw refused(command, 'no worker is alive', wayOn(view));
}

export function announce(
  { command, acknowledged, view }: Delivery,
  consequence: (view: UpgradeView) => string,
  { screen }: Output,
): void {
  if (acknowledged) screen.say(consequence(view));
  else
    screen.say(
      `The command "${wordsOf(command)}" is recorded, but no worker has received it yet. ${wayOn(view)}`,
    );
}

export async function conclude(
  reader: UpgradeReader,
  { command, acknowledged }: Delivery,
  flags: OperatorCommandFlags,
  output: Output,
): Promise<number> {
  const fields = {
    order: { verb: command.verb, node: command.node, by: command.by, reason: command.reason, acknowledged },
  };
  if (flags.watch) return followAndReport(reader, output, { fields });
  if (output.json) output.result({ ...upgradeDocument(await reader.read(Infinity)), ...fields });
  return EXIT.done;
}

/** What still keeps new nodes from starting, as a sentence. */
export function describeHold(view: UpgradeView): string | undefined {
  const halted = view.status.nodes.filter(({ state }) => halts(state)).map(({ name }) => name);
  const [first] = halted;
  if (first !== undefined)
    return `The ${view.header.purpose} is still halted on ${listSome(halted)}: ${nextCommands(first, view).join(' | ')}`;
  return view.rollout.paused
    ? advised(`The ${view.header.purpose} is still paused: belay resume lets it go on.`, view)
    : undefined;
}

/** Only sends the signal. If the upgrade has ended meanwhile, that is not an error. */
export async function signalCommand(
  temporal: Temporal,
  id: string,
  { verb, ...payload }: OperatorCommand,
): Promise<void> {
  try {
    await temporal.call((client) => client.workflow.getHandle(id).signal(verb, payload));
  } catch (error) {
    if (!(error instanceof WorkflowNotFoundError)) throw error;
  }
}

function refused(
  command: OperatorCommand,
  reason: string,
  remedy = 'belay status shows where it stands.',
): BelayError {
  return new BelayError('bad-input', `cannot ${wordsOf(command)}: ${reason}`, { remedy });
}
