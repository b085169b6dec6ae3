/** Which notices belay sends to webhooks, and when. docs/reference/json.md describes the bodies. */
import { describePlanTarget, type Plan, type Visit } from '../plan/plan.ts';
import { approvalsWanted } from '../rollout/approval.ts';
import { acceptedOrders, describeOrder, describeStart, type Order, type Start } from '../rollout/orders.ts';
import { halts, hasPausedItself, isEnding, type CommandReceipt, type Rollout } from '../rollout/rollout.ts';
import { soakOf } from '../rollout/soak.ts';
import { reasonOf, stateOf, countNodes, untestedIn, type UpgradeState } from '../rollout/status.ts';
import { STEP_TITLES } from '../visit/step-keys.ts';
import { describeOutcome, failureIn } from '../visit/visit.ts';
import type { NoticeEvent, Webhook } from './integrations.ts';

const MAX_NODES_NAMED = 10;

/** Users' programs read this: fields may be added, but never renamed or removed. */
export interface Notice extends Pick<Plan, 'cluster' | 'purpose' | 'from' | 'to'>, Partial<Start> {
  format: 1;
  /** Counts up from 1, so that a receiver can detect a repeated or late notice. */
  number: number;
  event: NoticeEvent;
  at: string;
  upgradeId: string;
  state: UpgradeState;
  done: number;
  total: number;
  /** The nodes that it is about. */
  nodes: string[];
  summary: string;
  details: string[];
  /** The latest operator commands that were accepted. Absent from a notice that an older belay queued. */
  orders?: CommandReceipt[];
}

interface Topic {
  key: string;
  event: NoticeEvent;
  about: Visit[];
  details: string[];
}

/** Returns the notices that have not been sent yet, and records them as sent. */
export function takeNotices(
  upgradeId: string,
  plan: Plan,
  visits: Visit[],
  rollout: Rollout,
  nowMs: number,
  { startedBy, startReason }: Start,
): Notice[] {
  const { count, topics: told } = rollout.notified ?? { count: 0, topics: [] };
  const topics = topicsOf(upgradeId, visits, rollout);
  const news = topics.filter(({ key }) => !told.includes(key));
  // `unapproved` is reset at every move. Keep a waiting node's key, or its notice would be sent again.
  const stillInLine = told.filter(
    (key) => key.startsWith('drain ') && rollout.states[Number(key.slice(6))] === 'waiting',
  );
  rollout.notified = {
    count: count + news.length,
    topics: [...new Set([...topics.map(({ key }) => key), ...stillInLine])],
  };

  const { cluster, purpose, from, to } = plan;
  const state = stateOf(rollout);
  const { done, total } = countNodes(visits, rollout);
  const words: Record<NoticeEvent, string> = {
    started: 'has started',
    halted: 'has halted',
    'approval-needed': 'needs approval',
    ended: state === 'done' ? 'is done' : `has ended as ${state}`,
  };
  return news.map(({ event, about, details }, place) => ({
    format: 1,
    number: count + place + 1,
    event,
    at: new Date(nowMs).toISOString(),
    upgradeId,
    cluster,
    purpose,
    from,
    to,
    state,
    done,
    total,
    nodes: about.map(({ node }) => node.name),
    summary: `The ${purpose} of ${cluster.name} (${describePlanTarget(plan)}) ${words[event]}, with ${done} of ${total} nodes done.`,
    details,
    startedBy,
    startReason,
    orders: acceptedOrders(rollout),
  }));
}

function topicsOf(id: string, visits: Visit[], rollout: Rollout): Topic[] {
  const topic = (key: string, event: NoticeEvent, details: string[], about: Visit[] = []): Topic => ({
    key,
    event,
    about,
    details,
  });
  if (rollout.stage === 'claiming') return [];
  if (rollout.stage === 'ended')
    return [
      topic('ended', 'ended', [
        reasonOf(visits, rollout),
        ...rollout.remains.map((each) => `remains: ${each}`),
        ...(untestedIn(visits, rollout) ?? []).map((each) => `not tested: ${each}`),
      ]),
    ];
  const topics = [topic('started', 'started', [`belay watch ${id}`])];
  if (isEnding(rollout)) return topics;

  const halted = visits.filter(({ index }) => halts(rollout.states[index])).slice(0, MAX_NODES_NAMED);
  const causes = halted.flatMap((visit) => causeOf(visit, rollout));
  const { failure, whyUnwatched } = rollout.soak ?? {};
  if (failure) causes.unshift(`the soak has failed: ${failure.message}`);
  if (whyUnwatched !== undefined && soakOf(rollout))
    topics.push(topic('soak', 'approval-needed', [reasonOf(visits, rollout), `belay commit ${id}`]));
  if (halted.length > 0) topics.push(topic('halted', 'halted', [...causes, `belay status ${id}`], halted));
  const { failure: stopped, awaits, done = 0 } = rollout.changes ?? {};
  if (awaits !== undefined) topics.push(topic(`addon ${done}`, 'approval-needed', [`waiting for ${awaits}`]));
  if (stopped)
    topics.push(
      topic('change', 'halted', [
        stopped.message,
        ...(stopped.done ? [stopped.done] : []),
        `belay status ${id}`,
      ]),
    );
  else if (stateOf(rollout) === 'paused' && hasPausedItself(rollout))
    topics.push(topic('resume', 'approval-needed', [reasonOf(visits, rollout), `belay resume ${id}`]));
  for (const [index, act] of approvalsWanted(rollout)) {
    const about = visits.slice(index, index + 1);
    const details = about.flatMap(({ node: { name } }) => [
      `waiting to ${act} ${name}`,
      `belay approve ${name} ${id}`,
    ]);
    topics.push(topic(`${act} ${index}`, 'approval-needed', details, about));
  }
  return topics;
}

function causeOf({ index, node: { name } }: Visit, { records }: Rollout): string[] {
  const outcome = records[index]?.outcome;
  const failure = failureIn(outcome);
  return [
    ...(failure ? [`${name}: ${STEP_TITLES[failure.step]}: ${failure.message}`] : []),
    ...(outcome ? [describeOutcome(name, outcome)] : []),
  ];
}

type Told = Pick<Notice, 'summary' | 'details' | keyof Start> & { orders?: Order[] };

export function bodyFor({ format }: Webhook, notice: Told): object {
  if (format === 'json') return notice;
  // Escape the only three characters that can form a link or a mention in Slack.
  const { startedBy, startReason, orders = [] } = notice;
  const origin = [
    ...(startedBy ? [describeStart({ startedBy, startReason })] : []),
    ...orders.slice(-1).map(describeOrder),
  ];
  const text = [notice.summary, ...notice.details, ...origin]
    .join('\n')
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;');
  return { text, mrkdwn: false };
}
