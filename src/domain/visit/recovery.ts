/** What a visit does after a failure. The table has a cell for every case, or it does not compile. */
import type { ErrorKind } from '../errors.ts';
import type { StepKey } from './step-keys.ts';

export type Course =
  | 'forward'
  | 'back'
  /** The repair of a node that has no working state to go back to. */
  | 'broken'
  | 'etcd-member'
  /** A part of a restore that may leave no API. There is nothing further back to go to. */
  | 'last-resort';

/** What has been done to a node since its last proof. */
export type Extent =
  | 'none'
  /** Cordoned, or kubeadm ran. Its kubelet and runtime run on as they did. */
  | 'touched'
  /** The same, with a new control plane that can still be undone. */
  | 'control-plane'
  /** Its kubelet may have been stopped, and it has the files that it had. */
  | 'restarted'
  /** It has other files than it had, or has failed a proof. */
  | 'changed';

export type Recovery =
  /** The steps of `NodePlan.rollback`. */
  | 'roll-back'
  /** Put the old control plane back, then prove the node and uncordon it. */
  | 'undo-control-plane'
  /** Prove it as it was before the visit, and uncordon it. */
  | 'return-to-service'
  /** Prove that its etcd member runs as before. */
  | 'prove-member'
  /** It has never left service, and needs no proof. */
  | 'stay-in-service'
  | 'cordon'
  /** Any cordon stays, and the rollout halts with the cause. */
  | 'leave'
  /** The same, and the host counts as unproved however little was done. */
  | 'give-up';

type Verdict = 'node-failed' | 'blocked' | 'none';

/** Only a look that ended in a verdict lets belay change more. */
const VERDICTS: Record<ErrorKind, Verdict> = {
  'node-failed': 'node-failed',
  blocked: 'blocked',
  unreachable: 'none',
  denied: 'none',
  undecided: 'none',
  superseded: 'none',
  'bad-input': 'none',
};

function always(recovery: Recovery): Record<Extent, Recovery> {
  return {
    none: recovery,
    touched: recovery,
    'control-plane': recovery,
    restarted: recovery,
    changed: recovery,
  };
}

const LEAVE = always('leave');

/** Half of a changed node's change may be missing, such as its reboot, its hooks or its approval. A retry finishes that. */
const RETURN_UNCHANGED: Record<Extent, Recovery> = {
  ...always('return-to-service'),
  none: 'leave',
  changed: 'leave',
};

const TABLE: Record<Course, Record<Verdict, Record<Extent, Recovery>>> = {
  forward: {
    'node-failed': {
      none: 'leave',
      touched: 'return-to-service',
      'control-plane': 'undo-control-plane',
      restarted: 'roll-back',
      changed: 'roll-back',
    },
    blocked: RETURN_UNCHANGED,
    none: LEAVE,
  },
  back: {
    'node-failed': { ...RETURN_UNCHANGED, restarted: 'leave' },
    blocked: RETURN_UNCHANGED,
    none: LEAVE,
  },
  broken: {
    'node-failed': { ...always('cordon'), none: 'leave' },
    blocked: { ...LEAVE, restarted: 'cordon', changed: 'cordon' },
    none: LEAVE,
  },
  'etcd-member': {
    'node-failed': { ...always('roll-back'), none: 'leave' },
    blocked: { ...LEAVE, restarted: 'prove-member' },
    none: LEAVE,
  },
  'last-resort': { 'node-failed': always('give-up'), blocked: always('give-up'), none: always('give-up') },
};

/** Where the step that failed decides, whatever the kind of failure. */
const BY_STEP: Partial<Record<StepKey, Partial<Record<Extent, Recovery>>>> = {
  // The node's proof would only fail for the addons' sake.
  addons: { touched: 'stay-in-service' },
};

export function recoveryFor(
  course: Course,
  { kind, step }: { kind: ErrorKind; step: StepKey },
  extent: Extent,
): Recovery {
  return BY_STEP[step]?.[extent] ?? TABLE[course][VERDICTS[kind]][extent];
}
