import { askDistributions } from '../../domain/distributions/index.ts';
import type { Finding } from '../../domain/findings/finding.ts';
import { count, formatDuration, listSome } from '../../domain/format.ts';
import { groupsOf } from '../../domain/group-by.ts';
import type { Maintenance } from '../../domain/operations/maintenance/maintenance.ts';
import { describeChanges } from '../../domain/plan/node-plan.ts';
import {
  describePlanTarget,
  visitPhasesOf,
  type Plan,
  type VisitPhase,
  addonUpgradesOf,
} from '../../domain/plan/plan.ts';
import type { Forecast, PlanReport } from '../../domain/plan/report.ts';
import { waitBefore } from '../../domain/rollout/cluster-steps.ts';
import type { Spec } from '../../domain/spec.ts';
import { addonsBlock } from './addons.ts';
import { findingLines } from './findings.ts';
import { rulesBlock } from './rules.ts';
import { blocks, bold, dim, fit, labelled, paragraph, printable, toned, widthOf, type Line } from './text.ts';
import { updatesBlock } from './updates.ts';

const NODES_NAMED = 6;
/** If the space beside the node names is narrower than this, the changes go below the names. */
const NARROWEST_CHANGES = 32;

export function planLines(report: PlanReport, spec: Spec, server: string, width: number): Line[] {
  const { plan, findings, finished, forecast } = report;
  const isOfVersion = plan.purpose === 'upgrade' && spec.to !== undefined && !(plan.runtime ?? spec.image);
  const leftAlone = `Already ${isOfVersion ? `on ${plan.to}` : 'as wanted'} and left alone: ${listSome(finished, NODES_NAMED)}`;
  return blocks(
    [titleLine(plan, describePlanTarget(plan), server)],
    ...phasesBlocks(plan, spec, width),
    finished.length > 0 ? paragraph([], dim(leftAlone), width) : [],
    updatesBlock(plan, width),
    addonsBlock(report.addons, width),
    rulesBlock(plan, spec, width),
    forecast && visitPhasesOf(plan).length > 0 ? forecastBlock(forecast, width) : [],
    findingsBlock(findings, width),
    inventoryBlock(visitPhasesOf(plan).at(-1)?.inventoryLines, width),
    verdictLines(findings, plan, width),
  );
}

/** The output when no plan could be made. */
export function blockerLines(blocker: Finding, width: number): Line[] {
  return blocks(findingsBlock([blocker], width), verdictLines([blocker], undefined, width));
}

export function countHosts(plan: Plan): number {
  return new Set(visitPhasesOf(plan).flatMap(({ rows }) => rows.map(([name]) => name))).size;
}

/** The inventory lines are not wrapped or indented, so they can be pasted. */
export function inventoryBlock(lines: string[] | undefined, width: number): Line[] {
  if (!lines?.length) return [];
  return [
    ...paragraph([], bold(inventoryHeading(lines)), width),
    ...lines.map((line) => [line.startsWith('#') ? dim(line) : line]),
  ];
}

export function inventoryHeading(lines: string[]): string {
  return askDistributions((each) => each.inventoryHeading?.(lines)) ?? '';
}

function forecastBlock({ moves, irreversible, noReturn, durationMs }: Forecast, width: number): Line[] {
  const pods = Object.values(moves).flat();
  return [
    [bold('What it costs')],
    ...labelled('time', [`about ${formatDuration(durationMs)}`], width),
    ...labelled(
      'moves',
      [pods.length > 0 ? `${count(pods.length, 'pod')}: ${listSome(pods)}` : 'no pod'],
      width,
    ),
    ...labelled('no undo', irreversible, width),
    ...(noReturn.length > 0 ? [[], [bold('Point of no return')]] : []),
    ...noReturn.flatMap((line) => paragraph(['  '], line, width)),
  ];
}

export function titleLine({ cluster }: Plan, target: string, server: string): Line {
  return [bold(cluster.name), `  ${target}  `, dim(server)];
}

export function phasesBlocks(plan: Plan, spec: Spec, width: number): Line[][] {
  const phases = visitPhasesOf(plan).filter(({ rows }) => rows.length > 0);
  return phases.map((phase, index) => phaseLines(plan, phase, index + 1, spec, width));
}

export function paceOf({ serial, rows }: VisitPhase, { maxUnavailable }: Spec): string {
  const atOnce = serial ? 1 : Math.min(maxUnavailable, rows.length);
  return rows.length === 1 ? '' : `, ${atOnce === 1 ? 'one' : atOnce} at a time`;
}

function phaseLines(plan: Plan, phase: VisitPhase, number: number, spec: Spec, width: number): Line[] {
  const changesByNodePlan = plan.nodePlans.map(describeChanges);
  const groups = groupsOf(phase.rows, ([, , nodePlan]) => changesByNodePlan[nodePlan]?.join()).map(
    (rows) => ({
      names: listSome(
        rows.map(([name]) => name),
        NODES_NAMED,
      ),
      changes: changesByNodePlan[rows[0][2]] ?? [],
    }),
  );
  const namesWidth = Math.max(...groups.map(({ names }) => widthOf([names]))) + 2;
  const wait = waitBefore(phase, plan);
  const sideBySide = 3 + namesWidth + NARROWEST_CHANGES <= width;

  return [
    ...(wait ? [[toned('warn', `Waits here for ${wait}.`)], []] : []),
    [bold(`${number}. ${phase.name}`), dim(`  ${count(phase.rows.length, 'node')}${paceOf(phase, spec)}`)],
    ...groups.flatMap(({ names, changes }) =>
      sideBySide
        ? changes.map((change, index) => ['   ', ...fit([index === 0 ? names : ''], namesWidth), change])
        : [
            ...paragraph(['   '], names, width),
            ...changes.flatMap((one) => paragraph(['     '], one, width)),
          ],
    ),
  ];
}

export function findingsBlock(findings: Finding[], width: number): Line[] {
  return findings.length === 0 ? [] : [[bold('Findings')], ...findingLines(findings, width)];
}

function verdictLines(findings: Finding[], plan: Plan | undefined, width: number): Line[] {
  const isBlocked = findings.some(({ severity }) => severity === 'blocker');
  return paragraph([isBlocked ? toned('bad', '✗ ') : toned('good', '✓ ')], verdictOf(findings, plan), width);
}

export function verdictOf(findings: Finding[], plan?: Plan): string {
  const counted = (wanted: Finding['severity']): number =>
    findings.filter(({ severity }) => severity === wanted).length;
  if (counted('blocker') > 0)
    return `${count(counted('blocker'), 'blocker')} in the way. No node has been changed.`;
  const warnings = counted('warning') > 0 ? `, with ${count(counted('warning'), 'warning')}` : '';
  const work = plan && describeWork(plan);
  const { verb, need } = wordsFor(plan?.purpose);
  return work ? `Ready to ${verb} ${work}${warnings}.` : `No node needs ${need}.`;
}

export function questionOn(plan: Plan): string {
  const name = printable(plan.cluster.name);
  if (plan.purpose === 'upgrade') return `Upgrade ${name}: ${describePlanTarget(plan)}?`;
  return `Go on, and ${wordsFor(plan.purpose).verb} ${describeWork(plan)} of ${name}?`;
}

interface Words {
  verb: string;
  need: string;
}

const MAINTENANCE_WORDS: Record<Maintenance['kind'], Words> = {
  patch: { verb: 'patch', need: 'a patch' },
  reboot: { verb: 'reboot', need: 'a reboot' },
  run: { verb: 'run the command on', need: 'the command' },
  renewal: { verb: 'renew the certificates on', need: 'new certificates' },
  rotation: { verb: 'replace the CA on', need: 'another CA' },
  migration: { verb: 'migrate', need: 'a move to cgroup v2' },
};

function wordsFor(purpose: Plan['purpose'] = 'upgrade'): Words {
  const words: Partial<Record<Plan['purpose'], Words>> = MAINTENANCE_WORDS;
  return words[purpose] ?? { verb: 'upgrade', need: 'upgrading' };
}

/** `3 nodes and 1 addon`. Empty if the plan changes nothing. */
export function describeWork(plan: Plan): string {
  const amounts = {
    node: countHosts(plan),
    addon: new Set(addonUpgradesOf(plan).map(({ name }) => name)).size,
  };
  return Object.entries(amounts)
    .flatMap(([noun, amount]) => (amount > 0 ? count(amount, noun) : []))
    .join(' and ');
}
