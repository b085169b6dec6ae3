import { podName } from '../../domain/drain/drain.ts';
import type { Pod } from '../../domain/facts/cluster.ts';
import { listSome } from '../../domain/format.ts';
import { deadlineOf } from '../../domain/spec.ts';
import type { Assignment } from '../../domain/visit/visit.ts';
import type { Attempt } from '../execution/attempt.ts';
import { drainUnless } from './drain.ts';

const LOOKS_TO_BE_SURE = 4;
const POLLS_BETWEEN_LOOKS = 4;

/** For a node that may be broken. False where it cannot end pods, so that no wait for them would help. */
export async function drainIfAble(attempt: Attempt, assignment: Assignment): Promise<boolean> {
  if (!(await staysUp(attempt, assignment))) return false;

  // By our own clock, as the API's may differ by more than a grace period.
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
    attempt.record({ what: `the node could not end ${listSome(unended.map(podName))}` });
    return true;
  };
  return drainUnless(isInVain, attempt, assignment);
}

/** That is no fault of the node's. */
function awaitsOnlyFinalizers({ finalizers, containerIds, pending }: Pod): boolean {
  return finalizers.length > 0 && containerIds.length === 0 && !pending;
}

/** A kubelet in a crash loop is healthy for a moment at each start, so one process must be so in two looks. */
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
