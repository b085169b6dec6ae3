import type { Pod } from '../domain/cluster.ts';
import { podName } from '../domain/drain.ts';
import type { Assignment } from '../domain/visit.ts';
import { listSome } from '../domain/words.ts';
import type { Attempt } from './attempt.ts';
import { drainUnless } from './drain.ts';

const LOOKS_TO_BE_SURE = 4;
const POLLS_BETWEEN_LOOKS = 4;
/** What a sound kubelet may take, after a pod's grace period, to unmount its volumes and report it gone. */
const POLLS_PAST_GRACE = 120;

/** For a node that may be broken. False where it cannot end pods, so that no wait for them would help. */
export async function drainIfAble(attempt: Attempt, assignment: Assignment): Promise<boolean> {
  if (!(await staysUp(attempt, assignment))) return false;
  const marginMs = POLLS_PAST_GRACE * assignment.spec.pollIntervalMs;
  const terminatingSince = new Map<string, number>();
  const isOverdue = ({ uid, terminating, graceMs = 0 }: Pod): boolean => {
    if (!terminating) return false;
    const since = terminatingSince.get(uid) ?? performance.now();
    terminatingSince.set(uid, since);
    return performance.now() - since >= graceMs + marginMs;
  };

  return drainUnless(
    (leaving) => {
      // A pod that its budget still holds is never given up on.
      if (leaving.filter(isOverdue).length < leaving.length) return false;
      attempt.record({ what: `the node could not end ${listSome(leaving.map(podName))}` });
      return true;
    },
    attempt,
    assignment,
  );
}

/** A kubelet in a crash loop is healthy for a moment at each start, so one process must be so in two looks. */
async function staysUp(attempt: Attempt, { node, spec }: Assignment): Promise<boolean> {
  const host = attempt.world.host(node);
  let wasUp: string | undefined;
  for (let look = 1; look <= LOOKS_TO_BE_SURE; look++) {
    if (look > 1) await attempt.pause(POLLS_BETWEEN_LOOKS * spec.pollIntervalMs);
    const [kubelet, runtime] = await Promise.all([host.kubelet.inspect(), host.runtime.inspect()]);
    const isUp = kubelet?.healthy && runtime.version !== undefined ? kubelet.instance : undefined;
    if (isUp !== undefined && isUp === wasUp) return true;
    wasUp = isUp;
  }
  return false;
}
