import { formatDuration } from '../../domain/format.ts';
import { linesOf, section, table, text } from '../render/markup.ts';
import { printable, type Line } from '../render/text.ts';
import { lengthOf, titleOfStep, type Account, type FailedVisit } from './account.ts';
import {
  decisionsTable,
  factsOf,
  momentOf,
  nodesTable,
  describeFailedVisit,
  titleOf,
  type Table,
} from './tables.ts';

export function reportMarkdown(account: Account): Line[] {
  const asTable = ({ heads, rows }: Table): string[] => table(heads, rows);
  return linesOf([
    [`# ${text(titleOf(account))}`],
    listOf(factsOf(account)),
    section('Nodes', asTable(nodesTable(account))),
    section('Failures', account.failedVisits.flatMap(failedVisitLines).slice(1)),
    section('Decisions', asTable(decisionsTable(account))),
    section('Timeline', asTable(timelineTable(account))),
  ]);
}

export function listOf(facts: [string, string][]): string[] {
  return facts.map(([label, words]) => `- **${label}:** ${text(words)}`);
}

export function failedVisitLines(failedVisit: FailedVisit): string[] {
  const { headline, facts, evidence } = describeFailedVisit(failedVisit);
  // An indented code block, which no content can close. It goes before the list, which would otherwise absorb it.
  const seen = evidence.length > 0 ? [...evidence.map((line) => `    ${printable(line)}`), ''] : [];
  return ['', `### ${text(headline)}`, '', ...seen, ...listOf(facts)];
}

function timelineTable({ nodes }: Account): Table {
  const visits = nodes.flatMap((node) => node.visits).sort((a, b) => a.startedAtMs - b.startedAtMs);
  return {
    heads: ['Started', 'Node', 'Visit', 'Took', 'Steps'],
    rows: visits.map(({ startedAtMs, endedAtMs, node, goal, journal, steps }) => [
      momentOf(startedAtMs),
      node,
      `${goal}: ${journal?.outcome?.result ?? (endedAtMs ? 'cut short' : 'at work')}`,
      formatDuration(lengthOf(steps)),
      steps.map((step) => `${titleOfStep(step)} ${formatDuration(lengthOf([step]))}`).join(', '),
    ]),
  };
}
