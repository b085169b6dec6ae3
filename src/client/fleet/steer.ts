import { requireSecrets } from '../../config/secrets.ts';
import type { FleetVerb } from '../../domain/fleet/commands.ts';
import { queueOwnerOf } from '../../domain/fleet/workflow.ts';
import { listSome } from '../../domain/format.ts';
import { wordsOf } from '../../domain/rollout/orders.ts';
import { EXIT } from '../exit.ts';
import { Output } from '../render/screen.ts';
import { blocks, paragraph } from '../render/text.ts';
import type { SteerFlags } from './flags.ts';
import { followFleetAndReport } from './follow.ts';
import { withFleet, type FleetReader } from './reader.ts';
import { fleetDocument } from './render/documents.ts';
import { fleetConclusionLines, wayOnForFleet } from './render/status.ts';
import { deliverToFleet } from './send-command.ts';

/** Sends an operator command to a fleet rollout, and prints its result. */
export function steer(verb: FleetVerb, name: string | undefined, flags: SteerFlags): Promise<number> {
  const output = new Output(flags);
  const { screen } = output;
  return withFleet({ id: flags.id }, async (reader) => {
    if (verb === 'resume' && name === undefined) await replaceWorker(reader, output);
    const { command, acknowledged, view } = await deliverToFleet(reader, {
      verb,
      name,
      reason: flags.reason,
    });
    const { state, reason } = view.status;
    const said = acknowledged
      ? `Accepted: ${wordsOf(command)}. The rollout is ${state}: ${reason}.`
      : `The command "${wordsOf(command)}" is recorded. ${wayOnForFleet(view)}`;
    screen.print(
      blocks(
        paragraph([], said, screen.width),
        acknowledged && !flags.watch ? fleetConclusionLines(view, screen.width) : [],
      ),
    );
    if (flags.watch) return followFleetAndReport(reader, output);
    output.result({ ...fleetDocument(view), order: { ...command, acknowledged } });
    return EXIT.done;
  });
}

/** The new Temporal worker has this command's environment, and passes it on to those that it starts for clusters. */
async function replaceWorker(reader: FleetReader, { screen }: Output): Promise<void> {
  const { id, header, open, embedded } = await reader.read();
  if (!open || !embedded || header.digest === undefined) return;
  requireSecrets(header);
  const [{ service }, owner] = [reader.temporal, queueOwnerOf(id, header.name)];
  const { missingVariables } = service.lastWorker(owner);
  await service.startWorker(owner, {});
  if (missingVariables.length > 0)
    screen.say(
      `The new worker has this shell's variables. Unlike the previous worker, it lacks ${listSome(missingVariables, 20)}.`,
    );
}
