import type { EvictedWorkloads } from '../drain/workloads.ts';
import type { ErrorDetails, ErrorKind } from '../errors.ts';
import type { NodeRef } from '../facts/cluster.ts';

import type { NodePlan, Scheduling } from '../plan/node-plan.ts';
import { describeUntested, type Untested } from '../proof/untested.ts';
import type { Spec } from '../spec.ts';
import { describeRemediation, type Remediation, type Remedy } from './remedies.ts';
import type { StepKey } from './step-keys.ts';
import type { StepLog } from './step-log.ts';

/** The input that every activity gets. */
export interface UpgradeTask {
  upgradeId: string;
  spec: Spec;
}

export interface NodeTask extends UpgradeTask {
  node: NodeRef;
  nodePlan: NodePlan;
}

/** The input of a visit's workflow and of each of its activities. */
export interface Assignment extends NodeTask {
  scheduling: Scheduling;
  /** The visit's place in the plan. */
  index: number;
  /** The node refuses jobs of older rounds. A visit owns this round and the next few, for remedies and a rollback. */
  round: number;
  /** Who has asked for it and why, for the Node's Events. */
  origin?: string;
  /** How the last visit left the node. */
  leftAs: Left;
  /** The step repairs the node, rolls it back or finishes a failed visit, so it cannot wait for a healthy cluster. */
  isRecovering?: boolean;
  /** With maintenance windows: a node that is still untouched at this time waits for the next window. */
  startByMs?: number;
  /** Other nodes may go first if budgets block this node's drain. */
  mayDefer?: boolean;
  /** Part of a rollback of all worker nodes, which waits for the health gates. A single rollback ignores them. */
  isOneOfMany?: boolean;
  /** The workloads that an earlier visit's drain evicted, and that belay has not seen come back. */
  departure?: EvictedWorkloads;
  /** Absent from a visit that an older belay began, whose history would not replay with the journal's last entry. */
  keepsJournal?: boolean;
  /** Whether the visit reports a failure before it rolls the node back. Absent if an older belay began it. */
  warnsEarly?: boolean;
}

/** The upgrade workflow's request to a visit: `hold` stops it at the gate, `abort` also ends a drain. */
export type StopRequest = 'hold' | 'abort';

/** The upgrade workflow's other messages to a visit: the answer to an approval request, or a new maxUnavailable. */
export type VisitMessage = { approved: boolean } | { maxUnavailable: number };

export const ROUNDS_PER_VISIT = 100;

/** A BelayError as a history keeps it. */
export interface ErrorRecord extends ErrorDetails {
  kind: ErrorKind;
  message: string;
}

export interface Failure extends ErrorRecord {
  step: StepKey;
}

/** `serving` on its old files; `upgraded`, after a failed soak or a rollback that could not begin; or `unproved`. */
export type Left = 'serving' | 'upgraded' | 'unproved';

export type Outcome =
  /** Also the result of a repair that worked. */
  | { result: 'upgraded'; mending?: Remediation; untested?: Untested[] }
  /** The visit stopped before it changed the kubelet, and the node is in service as before. */
  | { result: 'deferred'; isPostponed?: boolean }
  /** Its Node was deleted. */
  | { result: 'gone' }
  /** Proved healthy on its node backup, and in service. Without `failure`, a person asked for the rollback. */
  | {
      result: 'rolled-back';
      certificates?: true;
      cgroupVersion?: 1 | 2;
      kubeletVersion: string;
      runtime?: string;
      etcd?: string;
      /** The version of its control plane, if that was rolled back too. */
      controlPlane?: string;
      failure?: Failure;
      untested?: Untested[];
    }
  | {
      result: 'failed';
      failure: Failure;
      left: Left;
      /** Why the node could not be rolled back. */
      recoveryFailure?: Failure;
      departure?: EvictedWorkloads;
      /** kubeadm has upgraded the node's control plane, which no rollback undoes. */
      hasNewControlPlane?: boolean;
      /** Its operation cannot be rolled back. */
      isOneWay?: true;
    };

/** A visit's workflow sends this to the upgrade workflow when it ends. */
export interface Report {
  index: number;
  round: number;
  outcome: Outcome;
  /** How much of the visit's time went to a soak or to waiting for a person. */
  idleMs?: number;
}

/** Where a visit is. Kept in its workflow's memo, so that it can be read with no Temporal worker alive. */
export interface VisitProgress {
  step: StepKey;
  /** Whether this step is part of a rollback. */
  goingBack: boolean;
  /** The remedy that this step is part of. */
  remedy?: Remedy;
  sinceMs: number;
}

export interface Versions {
  kubeletVersion: string;
  /** In words, such as `cri-o 1.30.10 with runc`. */
  runtime: string;
}

export interface Proved extends Versions {
  /** Only in a migration. */
  cgroupVersion?: 1 | 2;
  untested?: Untested[];
  /** The node's drain kept cluster DNS down, so belay tests DNS again after the uncordon. */
  awaitsDns?: boolean;
}

/** A visit's record of what it did, for `belay report`. It is in the memo, so one workflow listing returns them all. */
export interface Journal {
  steps: VisitProgress[];
  cordons: { fromMs: number; toMs?: number }[];
  evicted: number;
  /** Pods that were deleted in spite of their budgets. */
  deleted: string[];
  before?: Versions;
  /** The versions at the last proof. */
  after?: Proved;
  outcome?: Outcome;
}

/** A visit in flight, as the upgrade workflow last saw it. */
export interface LiveProgress extends Pick<Report, 'index' | 'round'> {
  progress?: VisitProgress;
  note?: string;
}

/** What an activity is waiting for, sent in its heartbeats. A retried activity continues from these counts. */
export interface StepNote extends Pick<StepLog, 'evicted' | 'deleted'> {
  note: string;
  /** The time left until the activity's deadline. */
  leftMs: number;
}

/** What became of the node, for the `done` line of a failure. */
export function describeOutcome(node: string, outcome: Outcome): string {
  const untested = ('untested' in outcome && outcome.untested) || [];
  const notes = untested.map((what) => `not tested: ${describeUntested(what, node)}`);
  return [describeResult(node, outcome), ...notes].join('; ');
}

function describeResult(node: string, outcome: Outcome): string {
  switch (outcome.result) {
    case 'upgraded':
      return `${outcome.mending ? `repaired ${describeRemediation(outcome.mending)}; ` : ''}${node} is proved and in service`;
    case 'deferred':
      return `${node} ${outcome.isPostponed ? 'was postponed, because a PodDisruptionBudget blocked its drain,' : 'was left for later'} and is in service`;
    case 'gone':
      return `${node} has left the cluster`;
    case 'rolled-back':
      if (outcome.certificates) return `put the old certificates back; ${node} is healthy and in service`;
      if (outcome.cgroupVersion)
        return `went back to cgroup v${outcome.cgroupVersion}; ${node} is healthy and in service`;
      if (outcome.etcd) return `rolled back to etcd ${outcome.etcd}; the member on ${node} is healthy`;
      return `rolled back to ${outcome.controlPlane ? `control plane ${outcome.controlPlane}, ` : ''}kubelet ${outcome.kubeletVersion}${outcome.runtime ? ` and ${outcome.runtime}` : ''}; ${node} is healthy and in service`;
    case 'failed':
      if (outcome.left === 'upgraded') return `${node} keeps its change and is in service`;
      if (outcome.left === 'serving')
        return outcome.hasNewControlPlane
          ? `${node} is in service on its old kubelet, and its control plane stays upgraded`
          : `${node} is as it was`;
      return `${whyUnproved(outcome)}; ${node} is unproved and any cordon stays`;
  }
}

export function failureIn(outcome: Outcome | undefined): Failure | undefined {
  return outcome && 'failure' in outcome ? outcome.failure : undefined;
}

function whyUnproved({ failure, recoveryFailure, isOneWay }: Extract<Outcome, { result: 'failed' }>): string {
  if (isOneWay) return 'belay cannot undo a change of the system';
  if (recoveryFailure) return `could not be rolled back (${recoveryFailure.message})`;
  if (failure.kind === 'blocked') return 'its change is not finished';
  return failure.kind === 'node-failed'
    ? 'not rolled back, as it has no working state to return to'
    : 'not rolled back, as its state is unknown';
}
