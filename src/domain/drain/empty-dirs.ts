/** An eviction deletes a pod's emptyDir data. A drain does that only to workloads whose loss a person has accepted. */
import type { Pod } from '../facts/cluster.ts';
import type { Finding } from '../findings/finding.ts';
import { count } from '../format.ts';
import type { Plan } from '../plan/plan.ts';
import type { Problem } from '../proof/problem.ts';
import type { UpgradeHeader } from '../rollout/workflow.ts';
import { drainVerdict } from './drain.ts';

export const ACCEPTED_LOSS_QUERY = 'internal:accepted-loss';

/** Bounds the size of `accept-loss`, which the memo stores. A node has at most a few hundred pods. */
export const MAX_WORKLOADS_IN_A_COMMAND = 250;

export interface AcceptedLoss {
  workloads: string[];
  /** For an older plan that recorded no workload names: the loss is accepted for pods created before this time. */
  olderThanMs?: number;
}

/** The pods with emptyDir data on the nodes that a plan visits. */
export interface EmptyDirPods {
  drained: Pod[];
  /** Pods on nodes that skip the drain. Such a node is still drained if it needs a repair. */
  undrained: Pod[];
}

/** `NAMESPACE/KIND/NAME`. It stays the same when a pod is replaced, and when a Deployment rolls out. */
export function workloadOf({ namespace, name, controller, labels }: Pod): string {
  if (!controller) return `${namespace}/Pod/${name}`;
  const hash = labels['pod-template-hash'];
  return controller.kind === 'ReplicaSet' && hash && controller.name.endsWith(`-${hash}`)
    ? `${namespace}/Deployment/${controller.name.slice(0, -hash.length - 1)}`
    : `${namespace}/${controller.kind}/${controller.name}`;
}

export function workloadsOf(pods: Pod[]): string[] {
  return [...new Set(pods.map(workloadOf))].sort();
}

export function isWorkloadName(text: unknown): text is string {
  return typeof text === 'string' && /^[a-z\d-]{1,63}\/[A-Z][A-Za-z\d-]{0,62}\/[^\s/,]{1,253}$/.test(text);
}

/** The kubelet has removed the volumes of a pod that has finished. */
export function hasEmptyDirData({ usesEmptyDir, finished }: Pod): boolean {
  return usesEmptyDir && !finished;
}

/** The pods whose emptyDir data a drain of these nodes would delete. */
export function podsWithDataOn(nodes: Set<string>, pods: Pod[]): Pod[] {
  return pods.filter((pod) => nodes.has(pod.node) && hasEmptyDirData(pod) && drainVerdict(pod) !== 'stays');
}

/** What the plan named, and what `belay accept-loss` has added. */
export function acceptedLoss(plan: Plan, added: string[] = [], header?: UpgradeHeader): AcceptedLoss {
  const hasCounted = plan.emptyDirs === undefined && plan.purpose === 'upgrade';
  return {
    workloads: [...(plan.emptyDirs ?? []), ...added],
    olderThanMs: hasCounted ? header?.startedAtMs : undefined,
  };
}

/** Lists every workload, however many, since confirming the plan accepts the data loss for exactly these. */
export function lossFindings(pods: Pod[], when = 'the drains delete'): Finding[] {
  if (pods.length === 0) return [];
  return [
    {
      id: 'emptydir-data-lost',
      severity: 'warning',
      message: `${when} the emptyDir data of ${count(pods.length, 'pod')}: ${workloadsOf(pods).join(', ')}`,
      remedy: 'copy out any data that you need before you confirm',
    },
  ];
}

export function upgradeLossFindings({ drained, undrained }: EmptyDirPods): Finding[] {
  return [
    ...lossFindings(drained),
    ...lossFindings(undrained, 'if a node needs a drain after all, the drain deletes'),
  ];
}

export function unacceptedLossProblem(pods: Pod[], upgradeId: string): Problem {
  const workloads = workloadsOf(pods);
  return {
    id: 'emptydir-data-unconfirmed',
    message: `the drain would delete emptyDir data that the confirmed plan did not name: ${workloads.join(', ')}`,
    remedy: `copy out any data that you need, then accept the loss: belay accept-loss ${workloads.join(',')} ${upgradeId}`,
  };
}
