import { etcdSnapshotsOf } from './etcd-snapshots.ts';
import type { Temporal } from './temporal.ts';
import type { UpgradeView } from './view.ts';
import { WebhookReader } from './webhooks.ts';

/** Adds the details that are too slow to read on every poll. `waits` is passed to `WebhookReader.failuresOf`. */
export async function inFull(temporal: Temporal, view: UpgradeView, waits = false): Promise<UpgradeView> {
  const [etcdSnapshots, webhookFailures] = await Promise.all([
    etcdSnapshotsOf(temporal, view),
    new WebhookReader(temporal).failuresOf(view, waits),
  ]);
  return { ...view, etcdSnapshots, webhookFailures };
}
