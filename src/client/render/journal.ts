import { halts, visitsToStage } from '../../domain/rollout/rollout.ts';
import type { NodeStatus } from '../../domain/rollout/status.ts';
import { describeOutcome } from '../../domain/visit/visit.ts';
import type { UpgradeView } from '../upgrades/view.ts';
import type { Display } from './live.ts';
import type { Screen } from './screen.ts';
import { describeWebhookFailure } from './side-notes.ts';
import { describeSilence } from './status.ts';
import type { Line } from './text.ts';
import { describeFailure, describeStep, describeTarget, failureOf, remediationOf } from './vocabulary.ts';

/** For pipes and logs: a timestamped line for each change, and nothing else. */
export function journalDisplay(screen: Screen): Display {
  const journal = new Journal();
  return {
    show(view): void {
      const now = new Date();
      screen.print(journal.news(view, now.getTime()).map((entry) => stamped(entry, now)));
    },
    close: () => undefined,
  };
}

export function stamped(entry: string, at: Date): Line {
  return [`${at.toISOString().replace(/\.\d+/, '')}  ${entry}`];
}

export class Journal {
  private previous?: UpgradeView;
  private lastHeadline?: string;
  private readonly lastEntries = new Map<string, string>();

  /** What has changed since the last view. */
  news(view: UpgradeView, nowMs: number): string[] {
    const before = this.previous?.status.nodes ?? [];
    const nodeNews = view.status.nodes
      .filter((node, place) => !isAtRest(node, before[place]))
      .flatMap((node) => this.nodeNews(node, view));
    const headline = this.headlineNews(view);
    const news = this.previous ? [...nodeNews, ...headline] : [...headline, ...nodeNews];
    if (view.contact !== (this.previous?.contact ?? 'live')) {
      news.push(describeSilence(view, nowMs) ?? 'Connected again.');
    }
    const reported = new Set(this.previous?.webhookFailures?.map(describeWebhookFailure));
    news.push(
      ...(view.webhookFailures ?? []).map(describeWebhookFailure).filter((words) => !reported.has(words)),
    );
    this.previous = view;
    return news;
  }

  private headlineNews({ status, rollout, plannedVisits, note }: UpgradeView): string[] {
    // During a normal rollout, skip the headline: the nodes' own lines are enough.
    const rolling = status.state === 'running' && rollout.stage === 'rolling';
    const routine = rolling && visitsToStage(plannedVisits, rollout).length === 0;
    const waits = rollout.awaitsWindow ?? typeof rollout.cleared === 'string';
    if (routine && !waits && this.previous?.status.state === 'running') return [];
    const headline = `${status.state}: ${status.reason}${note ? ` · ${note.text}` : ''}`;
    if (headline === this.lastHeadline) return [];
    this.lastHeadline = headline;
    return [headline];
  }

  private nodeNews(node: NodeStatus, view: UpgradeView): string[] {
    const entry = entryOf(node, view);
    const last = this.lastEntries.get(node.name);
    // A step has no note between two activities. That is not a change worth printing.
    if (entry === undefined || last === entry || last?.startsWith(`${entry} · `)) return [];
    this.lastEntries.set(node.name, entry);
    const finishedBeforeWeLooked = !this.previous && node.state === 'done';
    return finishedBeforeWeLooked ? [] : [`${node.name}: ${entry}`];
  }
}

/** Whether the node is idle and unchanged since the last view, as nearly all nodes of a large cluster are. */
function isAtRest({ name, state, outcome }: NodeStatus, before: NodeStatus | undefined): boolean {
  return name === before?.name && state === before.state && state !== 'active' && !outcome;
}

function entryOf(node: NodeStatus, view: UpgradeView): string | undefined {
  if (node.state === 'done') {
    const { purpose, etcd } = view.header;
    const target =
      node.role === 'etcd' ? `etcd ${etcd ?? ''}` : describeTarget({ ...view.header, etcd: undefined });
    const upgraded = purpose === 'upgrade' ? `upgraded to ${target} and proved` : 'proved';
    return [remediationOf(node), upgraded].filter(Boolean).join('; ');
  }
  if (node.state === 'skipped') return 'skipped';
  if (node.state === 'gone') return 'has left the cluster';
  if (halts(node.state)) {
    const failure = failureOf(node);
    if (failure) return `failed at ${describeFailure(failure)}`;
    return node.outcome && describeOutcome(node.name, node.outcome);
  }
  const { progress, note } = view.visits.get(node.name) ?? {};
  return progress && `${describeStep(progress, node.role)}${note ? ` · ${note.text}` : ''}`;
}
