import type { Budget, Pod } from '../facts/cluster.ts';
import { count, listSome } from '../format.ts';
import type { Problem } from '../proof/problem.ts';

/** kubectl's rules with --ignore-daemonsets. empty-dirs.ts has those for emptyDir data. */
export type DrainVerdict = 'stays' | 'evict' | 'unmanaged';

export function drainVerdict(pod: Pod, ownerIsGone = false): DrainVerdict {
  if (pod.mirror || pod.isProbePod) return 'stays';
  if (pod.finished || pod.terminating) return 'evict';
  if (!pod.controller || ownerIsGone) return 'unmanaged';
  return pod.controller.kind === 'DaemonSet' ? 'stays' : 'evict';
}

/** Whether a drain would end the pod while it still has work. */
export function isMovedByDrain(pod: Pod): boolean {
  return !pod.finished && drainVerdict(pod) !== 'stays';
}

export function isLive({ finished, terminating }: Pod): boolean {
  return !finished && !terminating;
}

export function podName(pod: Pod): string {
  return `${pod.namespace}/${pod.name}`;
}

export function describeUnready(pod: Pod): string {
  return `${podName(pod)} on ${pod.node || 'no node'}: ${pod.notReadyReason ?? 'not ready'}`;
}

export function unmanagedProblem(pods: Pod[]): { message: string; remedy: string } {
  return {
    message: `no controller would bring back ${listSome(pods.map(podName))}`,
    remedy: 'move or delete such pods, or set drain.deleteUnmanagedPods in belay.yaml',
  };
}

export function budgetProblem(pod: Pod, budgets: Budget[], reason: string): Problem {
  if (budgets.length === 0) return { message: `${podName(pod)} cannot be evicted: ${reason}` };
  const names = budgets.map(({ name }) => `${pod.namespace}/${name}`).join(' and ');
  return {
    message: `${podName(pod)} is held by PodDisruptionBudget ${names}`,
    seen: [
      reason,
      ...budgets.map(
        ({ name, disruptionsAllowed, healthy, desiredHealthy }) =>
          `${name} allows ${count(disruptionsAllowed, 'disruption')}: ${healthy} healthy, ${desiredHealthy} needed`,
      ),
    ],
    remedy:
      budgets.length > 1
        ? 'Kubernetes cannot evict a pod that two budgets select: narrow one of them'
        : `add a ready replica or loosen the budget: kubectl -n ${pod.namespace} describe pdb ${budgets[0]?.name ?? ''}`,
  };
}

export function admissionProblem(pod: Pod, reason: string): Problem {
  return {
    message: `${podName(pod)} is held by an admission webhook or policy`,
    seen: [reason],
    remedy:
      'see why its operator has not moved the pod or let it go; if that only takes longer, raise deadlines.drain in belay.yaml',
  };
}

export function terminatingProblem(pods: Pod[]): Problem {
  const held = pods.find(({ finalizers }) => finalizers.length > 0);
  if (!held) return { message: `${listSome(pods.map(podName))} still terminating` };
  return {
    message: `${podName(held)} is kept from terminating by finalizer ${held.finalizers.join(', ')}`,
    remedy: 'check the controller that owns the finalizer; belay never removes one',
  };
}
