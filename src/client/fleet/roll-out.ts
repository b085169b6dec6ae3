/** What the commands that plan or start a fleet rollout share. */
import { createHash } from 'node:crypto';
import { readFleet, without, type FleetFile } from '../../config/fleet.ts';
import { badInput } from '../../config/problems.ts';
import { requireSecrets } from '../../config/secrets.ts';
import { requireScriptFolders } from '../../config/settings.ts';
import { inOrder } from '../../config/sources.ts';
import { BelayError } from '../../domain/errors.ts';
import type { Fleet } from '../../domain/fleet/fleet.ts';
import { queueOwnerOf } from '../../domain/fleet/workflow.ts';
import type { Maintenance } from '../../domain/operations/maintenance/maintenance.ts';
import type { Spec } from '../../domain/spec.ts';
import { hasTemporalState } from '../../worker/service.ts';
import { configuredEndpoint } from '../../worker/temporal/endpoint.ts';
import { confirm } from '../confirm.ts';
import { EXIT } from '../exit.ts';
import { catchInterruption } from '../interruption.ts';
import { prepareMaintenance, prepareUpgrade } from '../planning.ts';
import { Output } from '../render/screen.ts';
import { referenceLines } from '../render/status.ts';
import { requireConfirmer, requireLastingInventory } from '../upgrades/launch.ts';
import { pollUntil, withTemporal, type Temporal } from '../upgrades/temporal.ts';
import type { RollOutFlags } from './flags.ts';
import { followFleetAndReport } from './follow.ts';
import { fleetOf, isBlocked, needsWork, planFleet, type FleetPlanning, type Planner } from './planning.ts';
import { FleetReader, stillOpenFleets } from './reader.ts';
import { fleetDocument } from './render/documents.ts';
import { fleetPlanDocument, fleetPlanLines, fleetPlanMarkdown, questionOnFleet } from './render/plan.ts';
import { wayOnForFleet } from './render/status.ts';
import { reviveFleetWorker } from './send-command.ts';
import { newFleetId, startFleet } from './start.ts';

const PICK_UP_TIMEOUT_MS = 30_000;

/** Absent for an upgrade. `reboot` is the command's own default. */
export type Operation = { maintenance: Maintenance; reboot: Spec['reboot'] } | undefined;

/** Plans the fleet and, unless only a plan is wanted, asks and starts it. Returns the exit status. */
export async function rollOut(operation: Operation, flags: RollOutFlags): Promise<number> {
  const { dryRun, skip = [], to, reboot } = flags;
  if (!dryRun && (flags.output === 'markdown' || flags.detailedExitcode)) {
    const where = flags.detailedExitcode ? '--detailed-exitcode' : '-o markdown';
    throw badInput([{ where, cause: 'is only for a plan', remedy: 'Add --dry-run.' }]);
  }
  if (!dryRun) requireConfirmer(flags, operation ? '--dry-run' : 'belay fleet plan');
  const output = new Output(flags);
  const file = without(skip, readFleet(flags.file, { to, reboot }));
  const digest = digestOf(file, operation);
  const attached = dryRun ? undefined : await attach(file.name, digest, flags, output);
  if (attached !== undefined) return attached;

  const own = { output: flags.output, rehearsal: flags.rehearsal };
  const plan: Planner = (sources, progress) =>
    operation
      ? prepareMaintenance(operation.maintenance, operation.reboot, own, progress, sources)
      : prepareUpgrade(own, progress, sources);
  const planning = await planFleet(file, operation?.maintenance.kind ?? 'upgrade', plan, output.progress);
  const { screen } = output;
  screen.print(
    flags.output === 'markdown' ? fleetPlanMarkdown(planning) : fleetPlanLines(planning, screen.width),
  );

  const fleet = await confirmed(planning, flags, output);
  if (typeof fleet !== 'number')
    return withTemporal((temporal) => launch(temporal, fleet, digest, flags, output));
  output.result(fleetPlanDocument(planning));
  return fleet;
}

/** The fleet to start, or the exit status if the command ends after the plan. */
async function confirmed(
  planning: FleetPlanning,
  flags: RollOutFlags,
  { screen }: Output,
): Promise<Fleet | number> {
  if (planning.clusters.some(isBlocked)) return EXIT.blocked;
  if (!planning.clusters.some(needsWork)) return EXIT.done;
  const fleet = fleetOf(planning, flags);
  if (flags.dryRun) return flags.detailedExitcode ? EXIT.changes : EXIT.done;
  requireUsable(fleet);
  if (flags.yes || (await confirm(questionOnFleet(planning)))) return fleet;
  screen.say('Not started. No node has been changed.');
  return EXIT.failed;
}

/** Fails now, and not in a week at a cluster's turn. */
function requireUsable({ members, stages, notify }: Fleet): void {
  const works = members.flatMap(({ work }) => work ?? []);
  for (const { access = {} } of works) requireLastingInventory(access);
  // A configured service's Temporal workers may run on other machines.
  if (configuredEndpoint()) return;
  const own = { notify, gates: stages.flatMap(({ gates = [] }) => gates) };
  for (const settings of [own, ...works.map(({ spec }) => spec)]) {
    requireSecrets(settings);
    requireScriptFolders(settings);
  }
}

function digestOf({ clusters, ...rules }: FleetFile, operation: Operation): string {
  const settings = clusters.map(({ stage, sources }) => [stage, inOrder(sources).map(({ given }) => given)]);
  return createHash('sha256')
    .update(JSON.stringify([operation, rules, settings]))
    .digest('hex');
}

/** Makes a retried job harmless: it follows an open rollout of the same settings. It lifts no pause and no halt. */
async function attach(
  name: string,
  digest: string,
  flags: RollOutFlags,
  output: Output,
): Promise<number | undefined> {
  if (!hasTemporalState()) return undefined;
  return withTemporal(async (temporal) => {
    const rival = (await stillOpenFleets(temporal)).find(
      ({ header }) => header.name === name && header.digest,
    );
    if (!rival) return undefined;
    const { id, header } = rival;
    if (header.digest !== digest) {
      const message = `the fleet ${name} has the open rollout ${id}, which ${header.startedBy} started with other settings`;
      throw new BelayError('bad-input', message, {
        remedy: `Follow it with belay fleet watch --id ${id}, or end it with belay fleet abort --id ${id}.`,
      });
    }
    const reader = new FleetReader(temporal, id);
    const view = await reader.read();
    output.screen.say(`This rollout is under way: ${header.startedBy} started it.`);
    output.screen.print([...referenceLines(view, output.screen.width), []]);
    await reviveFleetWorker(temporal, view);
    if (!flags.detach) return followFleetAndReport(reader, output);
    output.result(fleetDocument(view));
    return EXIT.done;
  });
}

async function launch(
  temporal: Temporal,
  fleet: Fleet,
  digest: string,
  flags: RollOutFlags,
  output: Output,
): Promise<number> {
  const { screen, progress } = output;
  const { service } = temporal;
  // Another command may have started one while this one planned.
  const attached = await attach(fleet.name, digest, flags, output);
  if (attached !== undefined) return attached;

  const id = newFleetId(fleet);
  progress.busy('Starting the rollout');
  try {
    await service.registerSearchAttributes();
    await service.startWorker(queueOwnerOf(id, fleet.name), {});
  } finally {
    progress.erase();
  }
  const interruption = catchInterruption();
  const reader = await startFleet(temporal, id, fleet, digest);
  screen.print([[], ...referenceLines({ id, uiUrl: service.uiUrl(id) }, screen.width), []]);
  if (!flags.detach) return followFleetAndReport(reader, output, interruption);

  // Wait until Temporal lists it, so a next command that gives no id can find it.
  const { view } = await pollUntil(
    async () => ({ view: await reader.read(), listed: await stillOpenFleets(temporal) }),
    ({ view: { open, contact }, listed }) =>
      !open || (contact === 'live' && listed.some((each) => each.id === id)),
    PICK_UP_TIMEOUT_MS,
    interruption,
  );
  const isServed = view.contact === 'live';
  screen.say(isServed ? `Under way. To follow it: belay fleet watch --id ${id}` : wayOnForFleet(view));
  output.result(fleetDocument(view));
  return isServed ? EXIT.done : EXIT.halted;
}
