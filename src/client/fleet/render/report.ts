/** The one report on a fleet rollout and all of its clusters' upgrades. */
import { indexesIn } from '../../../domain/fleet/fleet.ts';
import { formatDuration } from '../../../domain/format.ts';
import { describePlanTarget } from '../../../domain/plan/plan.ts';
import { withReason, wordsOf } from '../../../domain/rollout/orders.ts';
import { timestamp } from '../../render/documents.ts';
import * as markup from '../../render/markup.ts';
import type { Line } from '../../render/text.ts';
import type { Account, FailedVisit } from '../../report/account.ts';
import { reportDocument } from '../../report/document.ts';
import * as markdown from '../../report/markdown.ts';
import * as page from '../../report/page.ts';
import { decisionsTable, momentOf, type Table } from '../../report/tables.ts';
import type { FleetView } from '../reader.ts';
import { fleetDocument } from './documents.ts';

export interface FleetAccount {
  view: FleetView;
  /** By member index, each of its upgrades, oldest first. */
  upgrades: Account[][];
  toMs: number;
}

export function fleetReportMarkdown(account: FleetAccount): Line[] {
  return markup.linesOf([
    [`# ${markup.text(titleOf(account))}`],
    markdown.listOf(factsOf(account)),
    ...tablesOf(account).map(([heading, { heads, rows }]) =>
      markup.section(heading, markup.table(heads, rows)),
    ),
    markup.section('Failures', failuresOf(account).flatMap(markdown.failedVisitLines).slice(1)),
  ]);
}

export function fleetReportPage(account: FleetAccount): string {
  return page.pageOf(titleOf(account), account.view.status.state, [
    page.listOf(factsOf(account)),
    ...page.section('Failures', failuresOf(account).map(page.failedVisitOf)),
    ...tablesOf(account).flatMap(([heading, table]) =>
      page.section(heading, table.rows.length > 0 ? [page.tableOf(table)] : []),
    ),
  ]);
}

export function fleetReportDocument({ view, upgrades }: FleetAccount): object {
  const { orders, holds } = view.journal;
  return {
    ...fleetDocument(view),
    webUi: undefined,
    orders: orders.map(({ atMs, by, verb, name, reason, refusal }) => ({
      at: timestamp(atMs),
      by,
      verb,
      name,
      reason,
      refusal,
    })),
    pastHolds: holds.map(({ atMs, words, details }) => ({ at: timestamp(atMs), message: words, details })),
    upgrades: upgrades.flat().map(reportDocument),
  };
}

function titleOf({ view: { header } }: FleetAccount): string {
  return `Fleet ${header.name}: ${header.purpose}`;
}

function factsOf({ view: { id, header, status, open }, upgrades, toMs }: FleetAccount): [string, string][] {
  const starter = withReason(header.startedBy, header.startReason);
  const remarks = upgrades
    .flat()
    .flatMap(({ view }) =>
      [
        ['Remains', view.status.remains] as const,
        ['Not tested', view.status.untested ?? []] as const,
      ].flatMap(([label, lines]) =>
        lines.map((line): [string, string] => [label, `${view.header.cluster.name}: ${line}`]),
      ),
    );
  return [
    ['State', `${status.state}: ${status.reason}`],
    ['Clusters', `${status.done} of ${status.total} done`],
    [
      'Started',
      `${momentOf(header.startedAtMs)} by ${starter}${header.digest ? '' : ', on simulated clusters'}`,
    ],
    [open ? 'As of' : 'Ended', `${momentOf(toMs)}, after ${formatDuration(toMs - header.startedAtMs)}`],
    ['Id', id],
    ...remarks,
  ];
}

function failuresOf({ upgrades }: FleetAccount): FailedVisit[] {
  return upgrades
    .flat()
    .flatMap(({ view, failedVisits }) =>
      failedVisits.map((each) => ({ ...each, node: `${view.header.cluster.name}, ${each.node}` })),
    );
}

function tablesOf(account: FleetAccount): [heading: string, table: Table][] {
  const { holds } = account.view.journal;
  const rows = holds.map(({ atMs, words, details }) => [momentOf(atMs), words, details.join('; ')]);
  return [
    ['Stages', stagesTable(account)],
    ['Clusters', clustersTable(account)],
    ['Waits for a person', { heads: ['When', 'What', 'Why'], rows }],
    ['Decisions', decisionsOf(account)],
  ];
}

function stagesTable({ view: { fleet, progress }, toMs }: FleetAccount): Table {
  const rows = fleet.stages.map(({ name }, at) => {
    const [fromMs, untilMs = toMs] = progress.stagesBeganAtMs.slice(at);
    const times = fromMs === undefined ? ['', ''] : [momentOf(fromMs), formatDuration(untilMs - fromMs)];
    return [name, String(indexesIn(fleet, at).length), ...times];
  });
  return { heads: ['Stage', 'Clusters', 'Began', 'Took, with its waits'], rows };
}

function clustersTable({ view: { fleet, progress }, upgrades }: FleetAccount): Table {
  const rows = fleet.members.flatMap(({ cluster, stage }, index) => {
    const [head, own = []] = [[cluster.name, fleet.stages[stage]?.name ?? ''], upgrades[index]];
    const tried = own.map(({ view: { id, header, status }, fromMs, toMs }) => [
      ...head,
      status.state,
      describePlanTarget(header),
      `${status.done}/${status.total}`,
      formatDuration(toMs - fromMs),
      id,
    ]);
    const state = progress.states[index] ?? '';
    const last = own.at(-1)?.view;
    return last && (last.open || last.status.state === state)
      ? tried
      : [...tried, [...head, state, '', '', '', '']];
  });
  return { heads: ['Cluster', 'Stage', 'State', 'Version', 'Nodes', 'Took', 'Id'], rows };
}

function decisionsOf({ view, upgrades }: FleetAccount): Table {
  const ofFleet = view.journal.orders.map((order) => [
    momentOf(order.atMs),
    order.by ?? 'a signal',
    'the fleet',
    `${withReason(wordsOf(order), order.reason)}${order.refusal ? `, which was refused: ${order.refusal}` : ''}`,
  ]);
  const ofClusters = upgrades
    .flat()
    .flatMap((each) =>
      decisionsTable(each).rows.map((row) => row.toSpliced(2, 0, each.view.header.cluster.name)),
    );
  const rows = [...ofFleet, ...ofClusters].sort(([a = ''], [b = '']) => a.localeCompare(b));
  return { heads: ['When', 'Who', 'To', 'What'], rows };
}
