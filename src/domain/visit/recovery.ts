/** What a visit does after a failure. The table has a cell for every case, or it does not compile. */
import type { ErrorKind } from '../errors.ts';

/** What has been done to a node since its last proof. */
export type Extent =
  | 'none'
  /** Cordoned, or kubeadm ran. Its kubelet and runtime run on as they did. */
  | 'touched'
  /** Its kubelet may have been stopped, and it has the files that it had. */
  | 'restarted'
  /** It has other files than it had, or has failed a proof. */
  | 'changed';

/** `broken` is the repair of a node that has no working state to go back to. */
export type Course = 'forward' | 'back' | 'broken';

export type Recovery =
  /** The same steps once more, aimed at its snapshot. */
  | 'roll-back'
  /** Prove it as it was before the visit, and uncordon it. */
  | 'return-to-service'
  | 'cordon'
  /** Any cordon stays, and the rollout halts with the cause. */
  | 'leave';

/** Only a look that ended in a verdict lets belay change more. */
const VERDICTS: Record<ErrorKind, 'node-failed' | 'blocked' | 'none'> = {
  'node-failed': 'node-failed',
  blocked: 'blocked',
  unreachable: 'none',
  denied: 'none',
  undecided: 'none',
  superseded: 'none',
  'bad-input': 'none',
};

const TABLE: Record<Course, Record<'node-failed' | 'blocked', Record<Extent, Recovery>>> = {
  forward: {
    'node-failed': {
      none: 'leave',
      touched: 'return-to-service',
      restarted: 'roll-back',
      changed: 'roll-back',
    },
    // Half of its change may be missing, such as its reboot, its hooks or its approval. A retry finishes that.
    blocked: {
      none: 'leave',
      touched: 'return-to-service',
      restarted: 'return-to-service',
      changed: 'leave',
    },
  },
  back: {
    'node-failed': { none: 'leave', touched: 'return-to-service', restarted: 'leave', changed: 'leave' },
    blocked: {
      none: 'leave',
      touched: 'return-to-service',
      restarted: 'return-to-service',
      changed: 'leave',
    },
  },
  broken: {
    'node-failed': { none: 'leave', touched: 'cordon', restarted: 'cordon', changed: 'cordon' },
    blocked: { none: 'leave', touched: 'leave', restarted: 'cordon', changed: 'cordon' },
  },
};

export function recoveryFor(course: Course, kind: ErrorKind, extent: Extent): Recovery {
  const verdict = VERDICTS[kind];
  return verdict === 'none' ? 'leave' : TABLE[course][verdict][extent];
}
