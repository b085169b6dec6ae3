/** `belay demo --clusters N`. */
import { planMaintenance } from '../../activities/operations/maintenance/plan.ts';
import { planUpgrade } from '../../activities/operations/upgrade/plan.ts';
import { badInput } from '../../config/problems.ts';
import type { FleetDrivers } from '../../domain/drivers/fleet.ts';
import { expected } from '../../domain/errors.ts';
import type { StageRules } from '../../domain/fleet/fleet.ts';
import { is } from '../../domain/fleet/progress.ts';
import { planIdOf, queueOwnerOf } from '../../domain/fleet/workflow.ts';
import { abortAfter } from '../../files/timeout.ts';
import { fleetDrivers } from '../../worker/fleet-drivers.ts';
import type { Serving } from '../../worker/service.ts';
import { simulate, type Simulation } from '../../worker/simulation.ts';
import { fixAndRetry } from '../demo-operator.ts';
import type { DemoFlags } from '../flags.ts';
import { catchInterruption, interruptedStatus } from '../interruption.ts';
import { Output, type Screen } from '../render/screen.ts';
import { referenceLines } from '../render/status.ts';
import { bold, labelled } from '../render/text.ts';
import { discardDemo, discardWorkflow } from '../upgrades/discard.ts';
import { UpgradeReader } from '../upgrades/reader.ts';
import { withTemporal, type Temporal } from '../upgrades/temporal.ts';
import { exitStatusOfFleet, FleetFollower, printFleetConclusion } from './follow.ts';
import { fleetOf, type FleetPlanning, type PlannedCluster } from './planning.ts';
import type { FleetReader, FleetView } from './reader.ts';
import { fleetDocument } from './render/documents.ts';
import { stagesLines } from './render/plan.ts';
import { deliverToFleet } from './send-command.ts';
import { newFleetId, startFleet } from './start.ts';

const STAGES: StageRules[] = [
  { name: 'staging', width: 1, soakMs: 3000 },
  { name: 'canary', width: 2, soakMs: 3000 },
  { name: 'production', width: 5, approval: true },
];
const OPERATIONS = ['upgrade', 'patch', 'reboot', 'renew'];
const MAX_CLUSTERS_LISTED = 5;
const INSPECT_TIMEOUT_MS = 60_000;

type Simulations = Map<string, Simulation>;

export async function run(flags: DemoFlags, size: number): Promise<number> {
  if (!OPERATIONS.includes(flags.operation)) {
    const remedy = `Choose one of ${OPERATIONS.join(', ')}.`;
    throw badInput([{ where: '--operation', cause: `${flags.operation} does not run on a fleet`, remedy }]);
  }
  const output = new Output(flags);
  const { screen } = output;
  screen.say(bold('These clusters are simulated: no real machine is touched.'));
  screen.say('The plans, the workflows and the Temporal server are the real ones.');
  const simulations: Simulations = new Map();
  const planning = await planDemo(flags, size, simulations);
  screen.print([[], ...stagesLines(planning, screen.width, MAX_CLUSTERS_LISTED), []]);

  return withTemporal(async (temporal) => {
    const fleet = fleetOf(planning, {});
    const id = newFleetId(fleet);
    const workers = new ClusterWorkers(temporal, simulations);
    await temporal.service.registerSearchAttributes();
    const worker = await temporal.service.serveFleet(
      queueOwnerOf(id, fleet.name),
      fleetDrivers(workers.serve),
    );
    try {
      const interruption = catchInterruption();
      const reader = await startFleet(temporal, id, fleet);
      const view = await perform(reader, workers, interruption, screen).finally(() => discard(reader));
      if (view.open && interruption.aborted)
        output.progress.say('The demo is over, and its simulated clusters with it.');
      else printFleetConclusion(view, screen);
      output.result(fleetDocument(await reader.read()));
      return view.open && interruption.aborted ? interruptedStatus(interruption) : exitStatusOfFleet(view);
    } finally {
      await worker.stop();
      await workers.stop(() => true);
    }
  });
}

/** One cluster is for staging and a tenth are canaries. The first canary has the faults. */
async function planDemo(flags: DemoFlags, size: number, simulations: Simulations): Promise<FleetPlanning> {
  const canaries = Math.ceil(size / 10);
  const clusters: PlannedCluster[] = [];
  for (let at = 0; at < size; at++) {
    const simulation = simulate({ ...flags, faults: at === 1 ? flags.faults : 'none', isQuick: true });
    const { open, spec } = simulation;
    const options = { takeOver: false, onProgress: (): void => undefined };
    const report = await (spec.maintenance ? planMaintenance : planUpgrade)(
      open(abortAfter(INSPECT_TIMEOUT_MS)),
      spec,
      options,
    );
    const stage = at === 0 ? 0 : at <= canaries ? 1 : 2;
    const name = `${STAGES[stage]?.name ?? ''}-${[1, at, at - canaries][stage] ?? ''}`;
    clusters.push({ name, stage, planning: { report, spec, server: 'simulated' } });
    simulations.set(report.plan.cluster.uid, simulation);
  }
  const [first] = simulations.values();
  const purpose = first?.spec.maintenance?.kind ?? 'upgrade';
  return {
    name: 'demo',
    purpose,
    stages: STAGES,
    clusters,
    secretVariables: [],
    gateDeadlineMs: 0,
    pollIntervalMs: 100,
  };
}

/** Each cluster has a Temporal worker in this process, from its turn to its end. */
class ClusterWorkers {
  private readonly running = new Map<string, Promise<Serving>>();

  constructor(
    private readonly temporal: Temporal,
    readonly simulations: Simulations,
  ) {}

  readonly serve: FleetDrivers['serve'] = async (cluster) => {
    const simulation = this.simulations.get(cluster.uid);
    if (simulation && !this.running.has(cluster.uid))
      this.running.set(cluster.uid, this.temporal.service.serve(cluster, simulation.open));
    await this.running.get(cluster.uid);
  };

  async stop(isOver: (uid: string) => boolean): Promise<void> {
    const over = [...this.running].filter(([uid]) => isOver(uid));
    for (const [uid] of over) this.running.delete(uid);
    await Promise.all(over.map(async ([, worker]) => (await worker).stop()));
  }
}

async function perform(
  reader: FleetReader,
  workers: ClusterWorkers,
  interruption: AbortSignal,
  screen: Screen,
): Promise<FleetView> {
  screen.print([...referenceLines(await reader.read(), screen.width), []]);
  const follower = new FleetFollower(reader, screen);
  const stopSettled = ({ fleet, progress }: FleetView): Promise<void> =>
    workers.stop((uid) =>
      is('isSettled', progress.states[fleet.members.findIndex(({ cluster }) => cluster.uid === uid)]),
    );
  // The loop ends: each answer clears a fault or gives an approval, and both are finite.
  for (;;) {
    const view = await follower.follow(interruption, stopSettled);
    if (
      !view.open ||
      interruption.aborted ||
      !(await answer(reader, view, workers.simulations, interruption, screen))
    )
      return view;
  }
}

/** Acts as the operator. False if there is nothing that the demo can do. */
async function answer(
  reader: FleetReader,
  view: FleetView,
  simulations: Simulations,
  interruption: AbortSignal,
  screen: Screen,
): Promise<boolean> {
  const [hold] = view.status.holds;
  const upgrade = [...view.upgrades.values()].find(({ id }) => id === hold?.upgradeId);
  const simulation = upgrade && simulations.get(upgrade.header.cluster.uid);
  if (hold) screen.say(bold(`The fleet waits: ${hold.words}.`));
  if (simulation)
    return fixAndRetry(
      new UpgradeReader(reader.temporal, upgrade.id),
      upgrade,
      simulation,
      interruption,
      screen,
    );

  const approval = hold?.next.find(({ verb }) => verb === 'approve');
  if (!approval) return false;
  screen.print([
    ...labelled(
      'demo',
      [`The demo now does what belay fleet approve ${approval.name ?? ''} does.`],
      screen.width,
    ),
    [],
  ]);
  // Someone at another terminal may have approved it meanwhile.
  await deliverToFleet(reader, approval).catch(expected);
  return true;
}

/** The simulated clusters end with this process, so no Temporal worker could finish what is left open. */
async function discard(reader: FleetReader): Promise<void> {
  const { temporal, id } = reader;
  await discardWorkflow(temporal, id);
  const { upgrades, progress, fleet } = await reader.read();
  if (progress.ended) return;
  for (const upgrade of upgrades.values()) await discardDemo(new UpgradeReader(temporal, upgrade.id));
  const widest = Math.max(...fleet.stages.map(({ width }) => width));
  for (let number = progress.plans; number > Math.max(0, progress.plans - 2 * widest); number--)
    await discardWorkflow(temporal, planIdOf(id, number));
}
