/** What the cluster steps that change something share: what `status` says of them, and the pause after a failure. */
import type { ClusterStepContext } from '../../domain/rollout/cluster-steps.ts';
import type { ClusterChanges } from '../../domain/rollout/rollout.ts';

export function changesOf({ rollout }: ClusterStepContext): ClusterChanges {
  return (rollout.changes ??= { done: 0 });
}

export function announce(context: ClusterStepContext, doing: string): void {
  changesOf(context).doing = doing;
  context.publish();
}

export function finishChange(context: ClusterStepContext): void {
  const { done, addons } = changesOf(context);
  context.rollout.changes = { done: done + 1, addons };
}

export function askPerson(context: ClusterStepContext, asks: ClusterChanges['asks']): void {
  context.rollout.changes = { ...changesOf(context), doing: undefined, asks };
  context.rollout.paused = true;
}

export function failChange(
  context: ClusterStepContext,
  failure: NonNullable<ClusterChanges['failure']>,
): void {
  const { rollout } = context;
  rollout.changes = { ...changesOf(context), doing: undefined, awaits: undefined, failure };
  if (failure.kind === 'superseded') rollout.lost ??= failure.message;
  else rollout.paused = true;
}
