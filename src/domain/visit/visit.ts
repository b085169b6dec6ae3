import type { EvictedWorkloads } from '../drain/workloads.ts';
import type { ErrorDetails, ErrorKind } from '../errors.ts';
import type { NodeRef } from '../facts/cluster.ts';

import type { NodePlan, Scheduling } from '../plan/node-plan.ts';
import { describeUntested, type Untested } from '../proof/untested.ts';
import type { Spec } from '../spec.ts';
import { describeRemediation, type Remediation, type Remedy } from './remedies.ts';
import type { StepKey } from './step-keys.ts';
import type { StepLog } from './step-log.ts';

/** What every activity is told. */
export interface UpgradeTask {
  upgradeId: string;
  spec: Spec;
}

export interface NodeTask extends UpgradeTask {
  node: NodeRef;
  nodePlan: NodePlan;
}

/** What a node's workflow and each of its activities are told. */
export interface Assignment extends NodeTask {
  scheduling: Scheduling;
  /** The visit's place in the plan. */
  index: number;
  /** Fences the node's jobs. A visit owns this round and the next few, for remedies and for going back. */
  round: number;
  /** How the last visit left the node. */
  leftAs: Left;
  /** The step repairs the node, puts it back or finishes what a failed visit began, so it cannot wait for all to be well. */
  isRecovering?: boolean;
  /** Where there are maintenance windows: after this, a node that is still untouched waits for the next. */
  startByMs?: number;
  /** Other nodes can go first, should budgets hold its drain. */
  mayDefer?: boolean;
  /** One rollback goes ahead whatever the health gates say. This one is among many. */
  isOneOfMany?: boolean;
  /** What an earlier visit's drain took away, and was not seen to come back. */
  departure?: EvictedWorkloads;
  /** Absent from a visit that an earlier belay began, whose history has no place for the last entry. */
  keepsJournal?: boolean;
  /** Whether it tells of a failure before it puts the node back. Absent likewise. */
  warnsEarly?: boolean;
}

/** The cluster workflow's request to a visit: `hold` stops it at the gate, `abort` also ends a drain. */
export type StopRequest = 'hold' | 'abort';

/** Its other messages: the answer to a visit that waits for approval, and a new maxUnavailable. */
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

/** `serving` on its old files; still `upgraded`, after a soak or a rollback that could not begin; or `unproved`. */
export type Left = 'serving' | 'upgraded' | 'unproved';

export type Outcome =
  /** Also the result of a repair that worked. */
  | { result: 'upgraded'; mending?: Remediation; untested?: Untested[] }
  /** It stood down before it had changed its kubelet, and serves as before. */
  | { result: 'deferred'; isPostponed?: boolean }
  /** Its Node was deleted. */
  | { result: 'gone' }
  /** Proved healthy on its snapshot, and in service. With no failure, a person asked for that. */
  | {
      result: 'rolled-back';
      kubeletVersion: string;
      runtime?: string;
      etcd?: string;
      failure?: Failure;
      untested?: Untested[];
    }
  | {
      result: 'failed';
      failure: Failure;
      left: Left;
      /** Why it could not be put back. */
      recoveryFailure?: Failure;
      departure?: EvictedWorkloads;
      /** kubeadm has upgraded it, which no rollback undoes. */
      hasNewControlPlane?: boolean;
    };

/** A node's workflow sends this to the cluster's as its last act. */
export interface Report {
  index: number;
  round: number;
  outcome: Outcome;
  /** Of its time, that of a soak or of waiting for a person. */
  idleMs?: number;
}

/** Where a visit is. Kept in its workflow's memo, so that it can be read with no worker alive. */
export interface VisitProgress {
  step: StepKey;
  /** Whether this step is part of putting the node back. */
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
  untested?: Untested[];
  /** The node's drain kept cluster DNS down, so it is tried again after the uncordon. */
  awaitsDns?: boolean;
}

/** A visit's account of itself, for `belay report`. It is in the memo too, so one listing gives all of them. */
export interface Journal {
  steps: VisitProgress[];
  cordons: { fromMs: number; toMs?: number }[];
  evicted: number;
  /** Pods that were deleted in spite of their budgets. */
  deleted: string[];
  before?: Versions;
  /** As last proved. */
  after?: Proved;
  outcome?: Outcome;
}

/** A visit in flight, as the cluster's workflow last saw it. */
export interface LiveProgress extends Pick<Report, 'index' | 'round'> {
  progress?: VisitProgress;
  note?: string;
}

/** What an activity is waiting for, as its heartbeats tell. The next attempt counts on from its figures. */
export interface StepNote extends Pick<StepLog, 'evicted' | 'deleted'> {
  note: string;
  /** Until its deadline. */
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
      return `${node} ${outcome.isPostponed ? 'was put off, as budgets held its drain,' : 'stood down'} and is in service`;
    case 'gone':
      return `${node} has left the cluster`;
    case 'rolled-back':
      if (outcome.etcd) return `rolled back to etcd ${outcome.etcd}; the member on ${node} is healthy`;
      return `rolled back to kubelet ${outcome.kubeletVersion}${outcome.runtime ? ` and ${outcome.runtime}` : ''}; ${node} is healthy and in service`;
    case 'failed':
      if (outcome.left === 'upgraded') return `${node} stays upgraded and in service`;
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

function whyUnproved({ failure, recoveryFailure }: Extract<Outcome, { result: 'failed' }>): string {
  if (recoveryFailure) return `could not be put back (${recoveryFailure.message})`;
  if (failure.kind === 'blocked') return 'its change is not finished';
  return failure.kind === 'node-failed'
    ? 'not put back, as it has no working state to go to'
    : 'not put back, as its state is unknown';
}
