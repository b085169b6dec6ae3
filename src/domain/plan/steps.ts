/** The steps that a visit can have. They are stored in workflow histories, so a kind keeps its name and meaning. */
import type { DistributionStep } from '../distributions/steps.ts';
import type { BackupHost, EtcdChange } from '../etcd/members.ts';
import type { ClusterIdentity } from '../facts/cluster.ts';
import type { PackageManager } from '../facts/packages.ts';
import type { Program } from '../facts/programs.ts';
import type { RestoreStep } from '../operations/restore/steps.ts';
import type { Addon } from '../proof/addons.ts';
import type { RuntimeChange } from '../runtime/runtime.ts';
import type { Remedy } from '../visit/remedies.ts';

export type Step = PreparingStep | ChangingStep | ProvingStep | EtcdStep | RestoreStep | DistributionStep;

export type StepOf<Kind extends Step['kind']> = Extract<Step, { kind: Kind }>;

type PreparingStep =
  /** With `steers`, new pods are kept off the node until its turn. */
  | { kind: 'stage'; kubernetes?: KubernetesFiles; steers: boolean }
  | { kind: 'await-package-lock' }
  /** An etcd member that leads at its turn hands over to `nextLeader`, which restarts last. */
  | { kind: 'acquire-slot'; nextLeader?: string }
  | { kind: 'acquire-rollback-slot' }
  | { kind: 'await-health-gates' }
  | { kind: 'take-baseline' }
  /** Makes a cordon that an earlier upgrade left this run's own, as a run can lift no other. */
  | { kind: 'adopt-cordon' }
  | { kind: 'before-drain-hooks' };

type ChangingStep =
  /** Restarts a runtime that the baseline found stale or silent. */
  | { kind: 'remediate-runtime' }
  /** With `keepsPods` it only cordons, unless the node is full or its runtime must be restarted. */
  | { kind: 'drain'; keepsPods?: boolean }
  /** Only a drain makes room for the proof's probe pods. */
  | { kind: 'drain-if-full' }
  /** Going back needs no API, which matters when the node has broken it. */
  | { kind: 'drain-unless-api-down' }
  | { kind: 'stop-kubelet' }
  | ({ kind: 'swap-runtime' } & RuntimeSwap)
  | { kind: 'await-runtime' }
  | { kind: 'start-kubelet'; isNew?: boolean; manager?: PackageManager }
  | { kind: 'reboot' }
  /** Tries the remedies in turn, each followed by a proof. `failures` are ids. */
  | { kind: 'repair'; failures: string[]; escalation: Remedy[]; keepsKubelet: boolean }
  /** The steps of `NodePlan.rollback`. */
  | { kind: 'roll-back' };

type ProvingStep =
  | { kind: 'await-addons'; addons: Addon[] }
  /** `runtime` is the version to expect. With `settles`, node-bound pods must stay well for a while. */
  | { kind: 'prove'; runtime?: string; settles?: boolean }
  | { kind: 'after-upgrade-hooks' }
  | { kind: 'await-approval' }
  /** A hook may have changed anything, and an approval may have taken days. */
  | { kind: 'prove-after-waits' }
  /** For a node that serves: it is taken down only if it fails its proof. */
  | { kind: 'prove-in-service' }
  /** `isUpgraded` is left out for a node that may have to go again, which new pods still avoid. */
  | { kind: 'uncordon'; isUpgraded?: boolean }
  /** The hooks, the evicted workloads, DNS and a canary node's soak. */
  | { kind: 'watch-in-service' };

type EtcdStep =
  /** With `snapshotOnly`, the hosts keep no files for `belay restore`. */
  | { kind: 'snapshot-etcd'; cluster: ClusterIdentity; backupHosts: BackupHost[]; snapshotOnly?: boolean }
  | { kind: 'acquire-etcd-slot'; nextLeader?: string }
  | ({ kind: 'restart-etcd' } & EtcdChange)
  | { kind: 'prove-member' };

export interface KubernetesFiles {
  programs: Program[];
  /** Those of them that come from the node's own repositories. */
  packages?: { manager: PackageManager; programs: Program[] };
}

export interface RuntimeSwap {
  change?: RuntimeChange;
  /** What it takes to get a runtime that is older than its file onto that file. */
  stale?: 'restart-runtime' | 'recreate-pods';
}

/** Leaves out the steps whose condition is false. */
export function stepList(...steps: (Step | false | undefined)[]): Step[] {
  return steps.filter((step) => typeof step === 'object');
}
