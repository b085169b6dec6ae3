import { planMaintenance } from '../../activities/operations/maintenance/plan.ts';
import { planUpgrade } from '../../activities/operations/upgrade/plan.ts';
import { hasBlockers } from '../../domain/plan/report.ts';
import { abortAfter } from '../../files/timeout.ts';
import { simulate, type Simulation } from '../../worker/simulation.ts';
import { confirmStage, fixAndRetry } from '../demo-operator.ts';
import { EXIT } from '../exit.ts';
import type { DemoFlags } from '../flags.ts';
import { catchInterruption, interruptedStatus, isPipeClosed } from '../interruption.ts';
import { planDocument, upgradeDocument } from '../render/documents.ts';
import { planLines } from '../render/plan.ts';
import { Output } from '../render/screen.ts';
import { referenceLines } from '../render/status.ts';
import { bold } from '../render/text.ts';
import { discardDemo } from '../upgrades/discard.ts';
import { exitStatusOf, follow, printConclusion } from '../upgrades/follow.ts';
import type { UpgradeReader } from '../upgrades/reader.ts';
import { startUpgrade } from '../upgrades/start.ts';
import { withTemporal } from '../upgrades/temporal.ts';
import type { UpgradeView } from '../upgrades/view.ts';

const INSPECT_TIMEOUT_MS = 60_000;

export async function run(flags: DemoFlags): Promise<number> {
  if (flags.clusters !== undefined) return (await import('../fleet/demo.ts')).run(flags, flags.clusters);
  const output = new Output(flags);
  const { screen, progress } = output;
  screen.say(bold('This cluster is simulated: no real machine is touched.'));
  screen.say('The plan, the workflows and the Temporal server are the real ones.');

  const simulation = simulate(flags);
  const { open, spec } = simulation;
  const drivers = open(abortAfter(INSPECT_TIMEOUT_MS));
  const plan = spec.maintenance ? planMaintenance : planUpgrade;
  const report = await plan(drivers, spec, { takeOver: false, onProgress: () => undefined });
  screen.print([[], ...planLines(report, spec, 'simulated', screen.width), []]);
  if (hasBlockers(report)) {
    output.result(planDocument(report, spec));
    return EXIT.blocked;
  }

  progress.busy('Starting Temporal and a worker');
  return withTemporal(async (temporal) => {
    await temporal.service.registerSearchAttributes();
    const worker = await temporal.service.serve(report.plan.cluster, open);
    progress.erase();
    try {
      const interruption = catchInterruption();
      const reader = await startUpgrade(temporal, { plan: report.plan, spec });
      return await perform(reader, simulation, interruption, output);
    } finally {
      await worker.stop();
    }
  }).finally(() => {
    progress.erase();
  });
}

async function perform(
  reader: UpgradeReader,
  simulation: Simulation,
  interruption: AbortSignal,
  output: Output,
): Promise<number> {
  const { screen } = output;
  let view: UpgradeView;
  try {
    screen.print([...referenceLines(await reader.read(), screen.width), []]);
    // The loop ends: each halt clears a fault, and the faults are finite.
    do view = await follow(reader, screen, interruption);
    while (
      view.status.state === 'halted'
        ? await fixAndRetry(reader, view, simulation, interruption, screen)
        : await confirmStage(reader, view, interruption, screen)
    );
  } finally {
    // The simulated cluster ends with this process, so no Temporal worker could finish an upgrade left open.
    await discardDemo(reader);
  }

  if (view.open && interruption.aborted) {
    if (!isPipeClosed(interruption))
      output.progress.say('The demo is over, and its simulated cluster with it.');
    output.result(upgradeDocument(await reader.read()));
    return interruptedStatus(interruption);
  }
  view = await reader.read();
  printConclusion(view, screen);
  screen.print([[]]);
  screen.say('That cluster was simulated. To check a real one without upgrading it: belay plan --to VERSION');
  output.result(upgradeDocument(view));
  return exitStatusOf(view);
}
