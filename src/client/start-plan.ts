import { requireSecrets } from '../config/secrets.ts';
import { requireScriptFolders } from '../config/settings.ts';
import { hasBlockers } from '../domain/plan/report.ts';
import { configuredEndpoint } from '../worker/temporal/endpoint.ts';
import { confirm } from './confirm.ts';
import { EXIT } from './exit.ts';
import type { UpgradeFlags } from './flags.ts';
import type { Planning, PlanningBlocked } from './planning.ts';
import { findingsDocument, planDocument } from './render/documents.ts';
import { blockerLines, describeWork, planLines, questionOn } from './render/plan.ts';
import type { Output } from './render/screen.ts';
import { launch, rivalFindings } from './upgrades/launch.ts';
import { withTemporal } from './upgrades/temporal.ts';

/** Prints the plan, asks, and starts it. Returns the exit status. */
export async function startPlan(
  planning: Planning | PlanningBlocked,
  flags: UpgradeFlags,
  output: Output,
): Promise<number> {
  const { screen } = output;
  if ('blocker' in planning) {
    screen.print(blockerLines(planning.blocker, screen.width));
    output.result(findingsDocument([planning.blocker]));
    return EXIT.blocked;
  }
  const { report, spec, server } = planning;
  // Check only with the embedded server: a configured service's Temporal workers may run on another machine.
  if (!configuredEndpoint()) requireScriptFolders(spec);
  report.findings.push(...(await rivalFindings(report, flags)));
  screen.print(planLines(report, spec, server, screen.width));

  const status = await reasonNotToStart(planning, flags, output);
  if (status === undefined) return withTemporal((temporal) => launch(temporal, planning, flags, output));
  output.result(planDocument(report, spec));
  return status;
}

/** The exit status if the command ends after the plan, or undefined if the upgrade should start. */
async function reasonNotToStart(
  { report, spec }: Planning,
  flags: UpgradeFlags,
  { screen }: Output,
): Promise<number | undefined> {
  const { plan, openUpgradeId } = report;
  if (hasBlockers(report)) return EXIT.blocked;
  // Even with no node to visit, --take-over runs, because that is how a stale Lease is freed.
  if (describeWork(plan) === '' && !(flags.takeOver && openUpgradeId)) return EXIT.done;
  // Before the question, so that nobody confirms a plan that cannot start.
  if (!configuredEndpoint()) requireSecrets(spec);
  if (flags.yes || (await confirm(questionOn(plan)))) return undefined;
  screen.say('Not started. No node has been changed.');
  return EXIT.failed;
}
