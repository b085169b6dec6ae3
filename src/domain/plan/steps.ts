/** The steps that a visit can have. They are stored in workflow histories, so a kind keeps its name and meaning. */
import type { DistributionStep } from '../distributions/steps.ts';
import type { BackupHost, EtcdChange } from '../etcd/members.ts';
import type { ClusterIdentity } from '../facts/cluster.ts';
import type { PackageManager } from '../facts/packages.ts';
import type { Program } from '../facts/programs.ts';
import type { CertificateStep } from '../operations/certificates/steps.ts';
import type { MaintenanceStep } from '../operations/maintenance/step-types.ts';
import type { RestoreStep } from '../operations/restore/steps.ts';
import type { Addon } from '../proof/addons.ts';
import type { RuntimeChange } from '../runtime/runtime.ts';
import type { Remedy } from '../visit/remedies.ts';

export type Step =
  | PreparingStep
  | ChangingStep
  | ProvingStep
  | EtcdStep
  | MaintenanceStep
  | CertificateStep
  | RestoreStep
  | DistributionStep;

export type StepOf<Kind extends Step['kind']> = Extract<Step, { kind: Kind }>;

type PreparingStep =
  /** With `steers`, new pods are kept off the node until its turn. */
  | { kind: 'stage'; kubernetes?: KubernetesFiles; steers: boolean }
  | { kind: 'await-package-lock' }
  /** If the node's etcd member is the leader, it first hands over to `nextLeader`, which restarts last. */
  | { kind: 'acquire-slot'; nextLeader?: string }
  | { kind: 'acquire-rollback-slot' }
  | { kind: 'await-health-gates' }
  | { kind: 'take-baseline' }
  /** Takes over a cordon that an earlier upgrade left, since an upgrade can lift only its own cordons. */
  | { kind: 'adopt-cordon' }
  | { kind: 'before-drain-hooks' };

type ChangingStep =
  /** Restarts a runtime that the baseline found stale or unresponsive. */
  | { kind: 'remediate-runtime' }
  /** With `keepsPods` it only cordons, unless the node is full or its runtime must be restarted. */
  | { kind: 'drain'; keepsPods?: boolean }
  /** Drains only if the node has no room for the proof's probe pods. */
  | { kind: 'drain-if-full' }
  /** A rollback must work without the API, since the failed node may have taken it down. */
  | { kind: 'drain-unless-api-down' }
  | { kind: 'after-drain-hooks' }
  | { kind: 'stop-kubelet' }
  | ({ kind: 'swap-runtime' } & RuntimeSwap)
  | { kind: 'await-runtime' }
  | { kind: 'start-kubelet'; isNew?: boolean; manager?: PackageManager }
  | { kind: 'reboot'; reasons?: string[] }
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
  /** Repeats the proof, since a hook may have changed anything and an approval may have taken days. */
  | { kind: 'prove-after-waits' }
  /** Proves a node that is in service. belay takes it out of service only if the proof fails. */
  | { kind: 'prove-in-service' }
  /** Without `isUpgraded`, new pods keep avoiding the node, since it may be drained again. */
  | { kind: 'uncordon'; isUpgraded?: boolean }
  /** Runs the hooks, waits for evicted workloads and DNS, and soaks a canary node. */
  | { kind: 'watch-in-service' };

type EtcdStep =
  /** With `snapshotOnly`, the hosts keep no files for `belay restore`. */
  | { kind: 'snapshot-etcd'; cluster: ClusterIdentity; backupHosts: BackupHost[]; snapshotOnly?: boolean }
  | { kind: 'acquire-etcd-slot'; nextLeader?: string }
  | ({ kind: 'restart-etcd' } & EtcdChange)
  | { kind: 'prove-member' };

export interface KubernetesFiles {
  programs: Program[];
  /** The programs that come from the node's own package repositories. */
  packages?: { manager: PackageManager; programs: Program[] };
}

export interface RuntimeSwap {
  change?: RuntimeChange;
  /** Set if the running runtime is older than its file: what it takes to restart onto that file. */
  stale?: 'restart-runtime' | 'recreate-pods';
}

/** Leaves out the steps whose condition is false. */
export function stepList(...steps: (Step | false | undefined)[]): Step[] {
  return steps.filter((step) => typeof step === 'object');
}
