import { type Stats, statSync } from 'node:fs';
import { requireSecrets } from '../../config/secrets.ts';
import { BelayError } from '../../domain/errors.ts';
import type { Finding } from '../../domain/findings/finding.ts';
import type { PlanReport } from '../../domain/plan/report.ts';
import { type Access, inventoryPaths } from '../../domain/spec.ts';
import { hasTemporalState } from '../../worker/service.ts';
import { EXIT } from '../exit.ts';
import type { UpgradeFlags } from '../flags.ts';
import { catchInterruption, interruptedStatus } from '../interruption.ts';
import type { Planning } from '../planning.ts';
import { findingsDocument, upgradeDocument } from '../render/documents.ts';
import type { Output } from '../render/screen.ts';
import { detachedLines, referenceLines, wayOn } from '../render/status.ts';
import { openUpgrades } from './catalogue.ts';
import { exitStatusOf, followAndReport, printConclusion } from './follow.ts';
import type { UpgradeReader } from './reader.ts';
import { signalCommand } from './send-command.ts';
import { startUpgrade } from './start.ts';
import { pollUntil, withTemporal, type Temporal } from './temporal.ts';
import type { UpgradeView } from './view.ts';

const LEASE_TIMEOUT_MS = 30_000;
const LISTING_TIMEOUT_MS = 10_000;

export function requireConfirmer({ yes }: Pick<UpgradeFlags, 'yes'>, readOnlyCommand: string): void {
  if (yes === true || process.stdin.isTTY) return;
  throw new BelayError('bad-input', 'there is no terminal to confirm the plan on', {
    remedy: `Read the plan with ${readOnlyCommand}, then add --yes.`,
  });
}

/** Refuses a pipe, because the Temporal worker reads the inventory again, later and in another process. */
export function requireLastingInventory({ inventory }: Access): void {
  const pipe = inventory && inventoryPaths(inventory).find((path) => !isLasting(statSync(path)));
  if (pipe === undefined) return;
  throw new BelayError('bad-input', `the inventory ${pipe} is a pipe, which the worker cannot read again`, {
    remedy: 'Give -i a file, or an executable script that prints the inventory. No node has been changed.',
  });
}

function isLasting(stats: Stats): boolean {
  return stats.isFile() || stats.isDirectory();
}

/** Finds other open upgrades in Temporal. One that no Temporal worker has run yet holds no Lease to find it by. */
export async function rivalFindings(report: PlanReport, { takeOver }: UpgradeFlags): Promise<Finding[]> {
  if (takeOver === true || !hasTemporalState()) return [];
  const rivals = await withTemporal((temporal) => openUpgrades(temporal, report.plan.cluster.uid));
  return rivals
    .filter(({ id }) => id !== report.openUpgradeId)
    .map(({ id, header, status }) => ({
      id: 'upgrade-open',
      severity: 'blocker',
      message: `the ${header.purpose} ${id}, started by ${header.startedBy}, is still open (${status.state})`,
      remedy: `Go on with belay resume ${id}, end it with belay abort ${id}, or replace it with --take-over.`,
    }));
}

/** Starts the plan as a workflow, follows it unless --detach is given, and returns the exit status. */
export async function launch(
  temporal: Temporal,
  planning: Planning,
  flags: UpgradeFlags,
  output: Output,
): Promise<number> {
  const { report, spec, access, planDigest } = planning;
  const { plan } = report;
  const { screen, progress } = output;
  const { service } = temporal;

  requireLastingInventory(access);
  // The background Temporal worker inherits this command's environment, so the secrets must be set here.
  if (service.embedded) requireSecrets(spec);
  progress.busy(`Starting the ${plan.purpose}`);
  try {
    await service.registerSearchAttributes();
    // Always start a new Temporal worker: one left from an earlier upgrade has that upgrade's credentials.
    await service.startWorker(plan.cluster, access);
  } finally {
    progress.erase();
  }
  // From here on an upgrade may be running, so Ctrl-C must say so before the command exits.
  const interruption = catchInterruption();
  const takeOverFrom = flags.takeOver ? report.openUpgradeId : undefined;
  const reader = await startUpgrade(temporal, {
    plan,
    spec,
    access,
    takeOverFrom,
    planDigest,
    startReason: flags.reason,
  });
  screen.print([[], ...referenceLines({ id: reader.id, uiUrl: service.uiUrl(reader.id) }, screen.width), []]);

  const fields = findingsDocument(report.findings);
  if (flags.takeOver) await abortRivals(reader, await awaitLease(reader, interruption), output);
  if (!flags.detach) return followAndReport(reader, output, { interruption, fields });

  const view = await awaitLease(reader, interruption);
  const status = await detach(reader, view, interruption, output);
  output.result({ ...upgradeDocument(view), ...fields });
  return status;
}

function awaitLease(reader: UpgradeReader, interruption: AbortSignal): Promise<UpgradeView> {
  const isDecided = (view: UpgradeView): boolean => !view.open || wonLease(view);
  return pollUntil(() => reader.read(), isDecided, LEASE_TIMEOUT_MS, interruption);
}

function wonLease({ rollout }: UpgradeView): boolean {
  return rollout.stage !== 'claiming' && rollout.lost === undefined;
}

/** Aborts the other upgrades only once this one holds the Lease. An earlier abort would free the Lease for anyone. */
async function abortRivals(
  { temporal }: UpgradeReader,
  view: UpgradeView,
  { screen }: Output,
): Promise<void> {
  const open = await openUpgrades(temporal, view.header.cluster.uid);
  for (const { id } of open.filter((other) => other.id !== view.id)) {
    if (wonLease(view)) {
      await signalCommand(temporal, id, { verb: 'abort', by: view.header.startedBy });
      screen.say(`Took over from ${id}, and told it to abort.`);
    } else if (view.open) {
      screen.say(`${id} is still open. Once the new ${view.header.purpose} is running: belay abort ${id}`);
    }
  }
}

async function detach(
  { temporal }: UpgradeReader,
  view: UpgradeView,
  interruption: AbortSignal,
  { screen }: Output,
): Promise<number> {
  if (!view.open) {
    printConclusion(view, screen);
    return exitStatusOf(view);
  }
  // Wait until Temporal lists the upgrade, so a next command that gives no id can find it.
  await pollUntil(
    () => temporal.call(() => temporal.service.openUpgrades()),
    (listed) => listed.some(({ id }) => id === view.id),
    LISTING_TIMEOUT_MS,
    interruption,
  );
  if (interruption.aborted) {
    screen.print(detachedLines(view, screen.width));
    return interruptedStatus(interruption);
  }
  if (wonLease(view)) {
    screen.say(`Under way. To follow it: belay watch ${view.id}`);
    return EXIT.done;
  }
  screen.say(
    view.contact === 'live'
      ? `The ${view.header.purpose} is recorded, but does not hold the cluster's Lease yet. See belay watch ${view.id}`
      : `The ${view.header.purpose} is recorded, but no worker has picked it up. ${wayOn(view)}`,
  );
  return EXIT.halted;
}
