import { podName } from '../../domain/drain/drain.ts';
import type { Pod } from '../../domain/facts/cluster.ts';
import { listSome } from '../../domain/format.ts';
import { deadlineOf } from '../../domain/spec.ts';
import type { Assignment } from '../../domain/visit/visit.ts';
import type { Attempt } from '../execution/attempt.ts';
import { drainUnless } from './drain.ts';

const LOOKS_TO_BE_SURE = 4;
const POLLS_BETWEEN_LOOKS = 4;

/** Drains a node that may be broken. False if the node cannot stop pods, so waiting for them is pointless. */
export async function drainIfAble(attempt: Attempt, assignment: Assignment): Promise<boolean> {
  if (!(await staysUp(attempt, assignment))) return false;

  // Timed by the local clock, since the API server's clock may differ by more than a grace period.
  const terminatingSince = new Map<string, number>();
  const hasOverstayed = ({ uid, terminating, graceMs = 0 }: Pod): boolean => {
    if (!terminating) return false;
    const since = terminatingSince.get(uid) ?? performance.now();
    terminatingSince.set(uid, since);
    return performance.now() - since >= graceMs + deadlineOf(assignment.spec, 'overstay');
  };
  const isInVain = (leaving: Pod[]): boolean => {
    const overstayed = leaving.filter(hasOverstayed);
    const unended = overstayed.filter((pod) => !awaitsOnlyFinalizers(pod));
    if (overstayed.length < leaving.length || unended.length === 0) return false;
    attempt.record({ what: `the node could not stop ${listSome(unended.map(podName))}` });
    return true;
  };
  return drainUnless(isInVain, attempt, assignment);
}

/** A pod that only waits for its finalizers is not the node's fault. */
function awaitsOnlyFinalizers({ finalizers, containerIds, pending }: Pod): boolean {
  return finalizers.length > 0 && containerIds.length === 0 && !pending;
}

/** A crash-looping kubelet is briefly healthy at each start, so the same process must be healthy in two looks. */
async function staysUp(attempt: Attempt, { node, spec }: Assignment): Promise<boolean> {
  const host = attempt.drivers.host(node);
  let lastSeenUp: string | undefined;
  for (let look = 1; look <= LOOKS_TO_BE_SURE; look++) {
    if (look > 1) await attempt.pause(POLLS_BETWEEN_LOOKS * spec.pollIntervalMs);
    const [kubelet, runtime] = await Promise.all([host.kubelet.inspect(), host.runtime.inspect()]);
    if (!kubelet?.healthy || runtime.version === undefined) continue;
    if (kubelet.instance === lastSeenUp) return true;
    lastSeenUp = kubelet.instance;
  }
  return false;
}
