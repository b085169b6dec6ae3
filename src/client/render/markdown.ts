import type { Finding } from '../../domain/findings/finding.ts';
import { count, formatDuration, listSome } from '../../domain/format.ts';
import { groupedBy } from '../../domain/group-by.ts';
import { describeChanges } from '../../domain/plan/node-plan.ts';
import { describePlanTarget, visitPhasesOf } from '../../domain/plan/plan.ts';
import type { Forecast, PlanReport } from '../../domain/plan/report.ts';
import { waitBefore } from '../../domain/rollout/cluster-steps.ts';
import type { Spec } from '../../domain/spec.ts';
import { describeUnknown, orderRows } from './addons.ts';
import { linesOf, section, table, text } from './markup.ts';
import { inventoryHeading, paceOf, verdictOf } from './plan.ts';
import { rulesOf } from './rules.ts';
import { printable, type Line } from './text.ts';
import { updateRows } from './updates.ts';

const NAMES_SHOWN = 20;

/** The plan as Markdown, for a change ticket. */
export function planMarkdown(
  { plan, findings, finished, forecast, addons }: PlanReport,
  spec: Spec,
  server: string,
): Line[] {
  const visits = visitPhasesOf(plan).flatMap((phase, index) => {
    const wait = waitBefore(phase, plan);
    const alike = groupedBy(phase.rows, ([, , nodePlan, scheduling]) => `${nodePlan} ${scheduling}`);
    return [...alike.values()].map((rows) => {
      const nodePlan = plan.nodePlans[rows[0][2]];
      return [
        `${index + 1}. ${phase.name}${paceOf(phase, spec)}${wait ? `, after ${wait}` : ''}`,
        listSome(
          rows.map(([name]) => name),
          NAMES_SHOWN,
        ),
        nodePlan ? describeChanges(nodePlan).join('; ') : '',
      ];
    });
  });
  const inventory = visitPhasesOf(plan).at(-1)?.inventoryLines ?? [];
  return linesOf([
    [`# ${text(`${plan.cluster.name}: ${describePlanTarget(plan)}`)}`],
    [text(`${verdictOf(findings, plan)} Reached through ${server}.`)],
    section('Order', table(['Phase', 'Nodes', 'Changes'], visits)),
    finished.length > 0 ? [text(`Left alone: ${listSome(finished, NAMES_SHOWN)}.`)] : [],
    section('Updates', table(['Nodes', 'Packages'], updateRows(plan))),
    section('Addons', addons ? table(['Step', 'What', 'Change', 'By'], orderRows(addons)) : []),
    addons ? describeUnknown(addons).map((each) => text(`${each}.`)) : [],
    section(
      'Rules',
      rulesOf(plan, spec).map(([label, rules]) => `- ${text(`${label}: ${rules.join('; ')}`)}`),
    ),
    section('What it costs', forecast && visits.length > 0 ? costs(forecast) : []),
    section('Findings', findingsTable(findings)),
    section('Hand edits', diffs(findings.filter(({ id }) => id !== 'addon-changes'))),
    section('Changes to addons', diffs(findings.filter(({ id }) => id === 'addon-changes'))),
    section(
      text(inventoryHeading(inventory)),
      inventory.map((line) => `    ${line}`),
    ),
  ]);
}

export function blockerMarkdown(blocker: Finding): Line[] {
  return linesOf([[`# ${text(verdictOf([blocker]))}`], findingsTable([blocker])]);
}

function costs({ moves, irreversible, noReturn, durationMs }: Forecast): string[] {
  const rows = Object.entries(moves).map(([node, pods]) => [node, listSome(pods, NAMES_SHOWN)]);
  const more =
    rows.length > NAMES_SHOWN ? [['…', `those of ${count(rows.length - NAMES_SHOWN, 'more node')}`]] : [];
  return [
    `- It takes about ${formatDuration(durationMs)}.`,
    ...(irreversible.length > 0 ? [`- ${text(`What cannot be undone: ${irreversible.join('; ')}.`)}`] : []),
    ...(noReturn.length > 0 ? [`- ${text(`The point of no return is ${noReturn.join('; ')}.`)}`] : []),
    ...(rows.length > 0
      ? ['', ...table(['Node', 'Pods that move'], [...rows.slice(0, NAMES_SHOWN), ...more])]
      : []),
  ];
}

function findingsTable(findings: Finding[]): string[] {
  const alike = groupedBy(findings, ({ id, severity, message, remedy }) =>
    [id, severity, message, remedy].join('\n'),
  );
  const rows = [...alike.values()].map((same) => {
    const { id, severity, ignored, message, seen = [], remedy } = same[0];
    const nodes = nodesOf(same);
    return [
      ignored ? 'blocker, overridden' : severity,
      id,
      nodes,
      [message, ...seen.slice(0, 1)].join(': '),
      remedy,
    ];
  });
  return table(['Severity', 'Id', 'Nodes', 'Finding', 'Remedy'], rows);
}

function nodesOf(findings: Finding[]): string {
  return listSome(
    findings.flatMap(({ node }) => node ?? []),
    NAMES_SHOWN,
  );
}

function diffs(findings: Finding[]): string[] {
  const alike = groupedBy(
    findings.filter(({ diff }) => diff),
    ({ message, diff }) => [message, diff].join('\n'),
  );
  return [...alike.values()].flatMap((same, index) => {
    const [{ message, diff = [] }] = same;
    const nodes = nodesOf(same);
    // An indented code block, because no content can close it, unlike a fenced one.
    return [
      ...(index > 0 ? [''] : []),
      text(`${nodes && `${nodes}: `}${message}:`),
      '',
      ...diff.map((line) => `    ${printable(line)}`),
    ];
  });
}
