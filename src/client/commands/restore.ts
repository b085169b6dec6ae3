import { BelayError } from '../../domain/errors.ts';
import type { RestoreReport } from '../../domain/operations/restore/planner.ts';
import { hasBlockers } from '../../domain/plan/report.ts';
import { ask } from '../confirm.ts';
import { EXIT } from '../exit.ts';
import type { RestoreFlags } from '../flags.ts';
import { prepareRestore } from '../planning.ts';
import { findingsDocument, restoreDocument } from '../render/documents.ts';
import { blockerLines } from '../render/plan.ts';
import { restoreLines } from '../render/restore.ts';
import { Output } from '../render/screen.ts';
import { printable } from '../render/text.ts';
import { launch, rivalFindings } from '../upgrades/launch.ts';
import { withTemporal } from '../upgrades/temporal.ts';

export async function run(id: string | undefined, flags: RestoreFlags): Promise<number> {
  if (flags.confirm === undefined && !flags.dryRun && !process.stdin.isTTY) {
    throw new BelayError('bad-input', "there is no terminal to type the cluster's name on", {
      remedy: 'See what would be discarded with belay restore --dry-run, then add --confirm NAME.',
    });
  }
  const output = new Output(flags);
  const { screen } = output;

  const planning = await prepareRestore(id, flags, output.progress);
  if ('blocker' in planning) {
    output.result(findingsDocument([planning.blocker]), blockerLines(planning.blocker, screen.width));
    return EXIT.blocked;
  }
  const { report, spec, server } = planning;
  report.findings.push(...(await rivalFindings(report, flags)));
  screen.print(restoreLines(report, spec, server, screen.width, Date.now()));

  const status = await reasonNotToStart(report, flags, output);
  if (status === undefined) return withTemporal((temporal) => launch(temporal, planning, flags, output));
  output.result(restoreDocument(report, spec));
  return status;
}

async function reasonNotToStart(
  report: RestoreReport,
  flags: RestoreFlags,
  { screen }: Output,
): Promise<number | undefined> {
  if (hasBlockers(report)) return EXIT.blocked;
  if (flags.dryRun) return EXIT.done;
  const name = printable(report.plan.cluster.name);
  const typed = flags.confirm ?? (await ask(`To discard that, type the cluster's name (${name}):`));
  if (typed === name) return undefined;
  screen.say(`The cluster's name is ${name}. Not started, and nothing has been changed.`);
  return flags.confirm === undefined ? EXIT.failed : EXIT.usage;
}
