import { requireScriptFolders } from '../../config/settings.ts';
import { describeAim } from '../../domain/plan.ts';
import { configuredEndpoint } from '../../worker/temporal/endpoint.ts';
import { confirm } from '../confirm.ts';
import { EXIT } from '../exit.ts';
import type { UpgradeFlags } from '../flags.ts';
import { findingsDocument, planDocument } from '../render/documents.ts';
import { blockerLines, countHosts, planLines } from '../render/plan.ts';
import { Output } from '../render/screen.ts';
import { printable } from '../render/text.ts';
import { surveyForUpgrade } from '../survey.ts';
import { launch, requireConfirmer, rivalFindings } from '../upgrades/launch.ts';
import { withTemporal } from '../upgrades/temporal.ts';
import { hasBlockers, type PlanReport } from '../../domain/plan/report.ts';

export async function run(flags: UpgradeFlags): Promise<number> {
  requireConfirmer(flags, 'belay plan');
  const output = new Output(flags);
  const { screen } = output;

  const survey = await surveyForUpgrade(flags, output.progress);
  if ('blocker' in survey) {
    screen.print(blockerLines(survey.blocker, screen.width));
    output.result(findingsDocument([survey.blocker]));
    return EXIT.blocked;
  }
  const { report, spec, server } = survey;
  // The workers of a Temporal service may run on another machine.
  if (!configuredEndpoint()) requireScriptFolders(spec);
  report.findings.push(...(await rivalFindings(report, flags)));
  screen.print(planLines(report, spec, server, screen.width));

  const status = await reasonNotToStart(report, flags, output);
  if (status === undefined) return withTemporal((temporal) => launch(temporal, survey, flags, output));
  output.result(planDocument(report, spec));
  return status;
}

/** The exit status, where the command ends with the plan. */
async function reasonNotToStart(
  report: PlanReport,
  flags: UpgradeFlags,
  { screen }: Output,
): Promise<number | undefined> {
  const { plan, openUpgradeId } = report;
  if (hasBlockers(report)) return EXIT.blocked;
  // With no node left to visit, taking over is still the way to free the Lease.
  if (countHosts(plan) === 0 && !(flags.takeOver && openUpgradeId)) return EXIT.done;
  if (flags.yes || (await confirm(`Upgrade ${printable(plan.cluster.name)}: ${describeAim(plan)}?`)))
    return undefined;
  screen.say('Not started. No node has been changed.');
  return EXIT.failed;
}
