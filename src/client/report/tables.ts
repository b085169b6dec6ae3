/** A report's text, shared by Markdown and HTML. Nothing here is escaped yet. */
import { count, formatDuration } from '../../domain/format.ts';
import { describePlanTarget } from '../../domain/plan/plan.ts';
import { withReason, wordsOf } from '../../domain/rollout/orders.ts';
import type { Failure, Versions } from '../../domain/visit/visit.ts';
import { describeWebhookFailure, snapshotWords } from '../render/side-notes.ts';
import { describeFailure } from '../render/vocabulary.ts';
import { lengthOf, type Account, type FailedVisit } from './account.ts';

export interface Table {
  heads: string[];
  rows: string[][];
}

/** `2026-03-01 22:14:05 UTC` */
export function momentOf(ms: number): string {
  return `${new Date(ms).toISOString().slice(0, 19).replace('T', ' ')} UTC`;
}

export function titleOf({ view: { header } }: Account): string {
  return `${header.cluster.name}: ${describePlanTarget(header)}`;
}

export function factsOf({ view, fromMs, toMs, nodes }: Account): [label: string, words: string][] {
  const { id, header, status, open } = view;
  const evicted = nodes.reduce((sum, node) => sum + node.evicted, 0);
  return [
    ['State', `${status.state}: ${status.reason}`],
    ['Nodes', `${status.done} of ${status.total} done, with ${count(evicted, 'pod')} evicted`],
    [
      'Started',
      `${momentOf(fromMs)} by ${withReason(header.startedBy, header.startReason)}${header.access ? '' : ', on a simulated cluster'}`,
    ],
    [open ? 'As of' : 'Ended', `${momentOf(toMs)}, after ${formatDuration(toMs - fromMs)}`],
    ['Id', id],
    ...status.remains.map((remnant): [string, string] => ['Remains', remnant]),
    ...(status.untested ?? []).map((what): [string, string] => ['Not tested', what]),
    ...(status.addons ?? []).map((upgrade): [string, string] => ['Addon', `${upgrade}, proved`]),
    ...(status.comparison ?? []).map((result): [string, string] => ['Compared', result]),
    ...snapshotWords(view).map((words): [string, string] => ['etcd', words]),
    ...(view.webhookFailures ?? []).map((failure): [string, string] => [
      'Webhook',
      describeWebhookFailure(failure),
    ]),
  ];
}

export function nodesTable({ nodes }: Account): Table {
  const versions = ({ kubeletVersion, runtime }: Partial<Versions>): string =>
    [kubeletVersion, runtime].filter(Boolean).join(', ') || 'unknown';
  return {
    heads: ['Node', 'Role', 'State', 'Before', 'After', 'Cordoned', 'Evicted'],
    rows: nodes.map(({ name, role, state, before, after, cordons, evicted }) => [
      name,
      role,
      state,
      versions(before),
      versions(after),
      cordons.length > 0 ? formatDuration(lengthOf(cordons)) : '',
      cordons.length > 0 ? String(evicted) : '',
    ]),
  };
}

export function decisionsTable({ view, fromMs, orders, nodes }: Account): Table {
  const { header, tookOverFrom } = view;
  const byStarter = (atMs: number, what: string): [number, string, string] => [atMs, header.startedBy, what];
  const entries = [
    ...(tookOverFrom ? [byStarter(fromMs, `took the cluster over from ${tookOverFrom}`)] : []),
    ...(header.ignored ?? []).map((id) => byStarter(fromMs, `overrode the blocker ${id}`)),
    ...nodes.flatMap(({ name, deleted, cordons }) =>
      deleted.length > 0
        ? [
            byStarter(
              cordons[0]?.fromMs ?? fromMs,
              `had pods on ${name} deleted in spite of their budgets: ${deleted.join(', ')}`,
            ),
          ]
        : [],
    ),
    ...orders.map((command): [number, string, string] => [
      command.atMs,
      command.by,
      `${withReason(wordsOf(command), command.reason)}${command.refusal ? `, which was refused: ${command.refusal}` : ''}`,
    ]),
  ];
  return {
    heads: ['When', 'Who', 'What'],
    rows: entries.sort((a, b) => a[0] - b[0]).map(([atMs, who, what]) => [momentOf(atMs), who, what]),
  };
}

export function describeFailedVisit({ node, atMs, failure, recoveryFailure, done }: FailedVisit): {
  headline: string;
  facts: [label: string, words: string][];
  evidence: string[];
} {
  const known = (label: string, words: string | undefined): [string, string][] =>
    words ? [[label, words]] : [];
  const seenIn = (each: Failure | undefined): string[] => each?.seen ?? [];
  return {
    headline: `${node}: ${describeFailure(failure)}`,
    facts: [
      ['When', momentOf(atMs)],
      ...known('Cause', [failure.id, failure.cause].filter(Boolean).join(': ')),
      ...known('Changed', failure.changed?.join('; ')),
      ...known('Done', done),
      ...known('Remedy', failure.remedy),
    ],
    evidence: [...seenIn(failure), ...seenIn(recoveryFailure)],
  };
}
