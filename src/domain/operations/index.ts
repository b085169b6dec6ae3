/** What the rollout and its visits need to know of each operation. The planners in the subfolders give the steps. */
import type { FileSet } from '../drivers/file-set.ts';

/** Chooses a visit's workflow type, and is what `status` and reports call the visit. */
export const GOALS = [
  'upgrade',
  'repair',
  'rollback',
  'restore',
  'patch',
  'reboot',
  'run',
  'renewal',
  'rotation',
  'migration',
] as const;

export type Goal = (typeof GOALS)[number];

/** What a whole plan can be for. A rollback is always part of another plan. */
export type Purpose = Exclude<Goal, 'rollback'>;

/** What `belay demo` can show, by the last word of each command. */
export const DEMO_OPERATIONS = [
  'upgrade',
  'patch',
  'reboot',
  'run',
  'renew',
  'rotate-ca',
  'cgroup-v2',
] as const;

export type DemoOperation = (typeof DEMO_OPERATIONS)[number];

export type OperationName = Goal | 'etcd-upgrade' | 'renewal-over-ssh';

export interface Operation {
  goal: Goal;
  /** The word for a finished node in messages, such as `upgraded`. */
  done: string;
  /** The words after `belay` that start it, if they are not its name. */
  command?: string;
  /** The files that the operation's steps leave a node running. */
  files: FileSet;
  /** The files that a node runs until its visit has changed it. */
  filesBefore: FileSet;
  /** Why a person cannot ask for one of its nodes to be rolled back. */
  noRollback?: string;
  /** Why none of its nodes can be skipped. */
  noSkip?: string;
  /** The operation's nodes may be unhealthy, so its steps cannot wait for a healthy cluster. */
  isRecovering?: true;
  /** The API may be down, and its hosts may have no Node. */
  worksWithoutApi?: true;
  /** A control-plane node may be skipped, since no other visit depends on it. */
  maySkipControlPlane?: true;
  /** The kubelet may come in packages, which the plan cannot tell: only the node knows. */
  mayInstallPackages?: true;
  /** Its staging taints nodes. */
  taintsNodes?: true;
  /** Its visits keep to the rollout's policy: they wait for windows and approvals, and may be postponed. */
  followsPolicy?: true;
  /** The backups that are removed once it has succeeded: those of earlier upgrades, or its own. */
  prunes?: 'earlier' | 'own';
}

const MAINTENANCE = {
  files: 'target',
  filesBefore: 'snapshot',
  followsPolicy: true,
  maySkipControlPlane: true,
  taintsNodes: true,
  prunes: 'own',
} as const;

const RENEWAL = {
  ...MAINTENANCE,
  goal: 'renewal',
  command: 'certs renew',
  done: 'renewed',
  noRollback: 'a renewed certificate is not taken back',
} as const;

export const OPERATIONS: Record<OperationName, Operation> = {
  upgrade: {
    goal: 'upgrade',
    done: 'upgraded',
    files: 'target',
    filesBefore: 'snapshot',
    taintsNodes: true,
    followsPolicy: true,
    prunes: 'earlier',
  },
  'etcd-upgrade': {
    goal: 'upgrade',
    done: 'upgraded',
    files: 'target',
    filesBefore: 'snapshot',
    noRollback: 'only a restore takes etcd back',
  },
  repair: {
    goal: 'repair',
    done: 'repaired',
    files: 'current',
    filesBefore: 'snapshot',
    noRollback: 'a repair cannot be rolled back, as the node was broken before it',
    isRecovering: true,
    maySkipControlPlane: true,
  },
  rollback: { goal: 'rollback', done: 'rolled back', files: 'snapshot', filesBefore: 'target' },
  restore: {
    goal: 'restore',
    done: 'restored',
    files: 'snapshot',
    filesBefore: 'current',
    noRollback: 'a restore cannot be rolled back',
    worksWithoutApi: true,
    mayInstallPackages: true,
  },
  patch: { ...MAINTENANCE, goal: 'patch', done: 'patched', noRollback: 'updates cannot be rolled back' },
  reboot: { ...MAINTENANCE, goal: 'reboot', done: 'rebooted', noRollback: 'a reboot cannot be rolled back' },
  run: { ...MAINTENANCE, goal: 'run', done: 'visited', noRollback: 'belay cannot undo your command' },
  renewal: RENEWAL,
  'renewal-over-ssh': { ...RENEWAL, worksWithoutApi: true },
  rotation: {
    ...MAINTENANCE,
    goal: 'rotation',
    command: 'certs rotate-ca',
    done: 'rotated',
    noRollback: 'all nodes go back together, with belay certs rotate-ca --back --take-over',
    noSkip: 'a node that misses a stage would lose the API; repair it, or delete its Node',
  },
  migration: { ...MAINTENANCE, goal: 'migration', command: 'migrate cgroup-v2', done: 'migrated' },
};

export function commandOf(purpose: string): string {
  return (Object.hasOwn(OPERATIONS, purpose) ? OPERATIONS[purpose as Purpose].command : undefined) ?? purpose;
}
