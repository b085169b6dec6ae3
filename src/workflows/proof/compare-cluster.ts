import type { ClusterStepContext } from '../../domain/rollout/cluster-steps.ts';
import { isSettled } from '../../domain/rollout/rollout.ts';
import { activitiesFor, errorRecordOf } from '../activities.ts';

/** The first look records the cluster. A later one that finds a loss pauses the rollout, if any node is left. */
export async function compareCluster({ task, rollout }: ClusterStepContext): Promise<undefined> {
  const comparing = (rollout.comparing ??= { looks: 0 });
  const { baseline } = comparing;
  try {
    if (comparing.looks === 0) {
      const activities = activitiesFor(task.spec, 'prove', 'Record what works in the cluster');
      comparing.baseline = await activities.recordCluster(task);
    } else if (baseline) {
      const activities = activitiesFor(task.spec, 'prove', 'Compare the cluster with its start');
      comparing.latest = await activities.compareCluster(task, baseline);
      comparing.whyNotRun = undefined;
      if (comparing.latest.lost.length > 0 && !rollout.states.every(isSettled))
        rollout.paused = rollout.awaitsReview = true;
    }
  } catch (error) {
    comparing.whyNotRun = errorRecordOf(error).message;
  }
  comparing.looks += 1;
}
