/** What `status`, `watch` and the report say of etcd snapshots and webhooks. */
import type { EtcdSnapshot, UpgradeView, WebhookFailure } from '../upgrades/view.ts';
import { labelled, paragraph, toned, type Line } from './text.ts';

const MAX_FAILURES_SHOWN = 3;

export function snapshotWords({ etcdSnapshots = [] }: UpgradeView): string[] {
  if (etcdSnapshots.length === 0) return [];
  return [
    ...etcdSnapshots.map(describeSnapshot),
    'A snapshot holds every Secret of the cluster. belay removes it when a later upgrade has taken its own and succeeded.',
  ];
}

function describeSnapshot({ path, worker, isRemoved, node, pathOnNode }: EtcdSnapshot): string {
  if (isRemoved) return `The snapshot ${path} has been removed. Its copy on ${node} was ${pathOnNode}`;
  return `A snapshot is in ${path}${worker ? ` on the worker ${worker}` : ''}, and on ${node} in ${pathOnNode}`;
}

export function snapshotLines(view: UpgradeView, width: number): Line[] {
  return labelled('etcd', snapshotWords(view), width);
}

export function describeWebhookFailure({ notice, event, stillTrying, message }: WebhookFailure): string {
  const outcome = stillTrying
    ? 'has not reached a webhook, and is still being tried'
    : 'did not reach a webhook';
  return `Notice ${notice} (${event}) ${outcome}: ${message}`;
}

/** The most recent webhook failures. */
export function webhookLines(
  { webhookFailures = [] }: UpgradeView,
  width: number,
  most = MAX_FAILURES_SHOWN,
): Line[] {
  const earlier = webhookFailures.length - most;
  return webhookFailures.slice(-most).flatMap((failure, place) => {
    const more = place === 0 && earlier > 0 ? `; belay report has ${earlier} more` : '';
    return paragraph([toned('warn', '! ')], `${describeWebhookFailure(failure)}${more}`, width);
  });
}
