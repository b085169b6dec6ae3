/** How each kind of step is run. The plan says which steps a visit has, and in what order. */
import { CancelledFailure } from '@temporalio/workflow';
import type { FileSet } from '../../domain/drivers/file-set.ts';
import type { Step, StepOf } from '../../domain/plan/steps.ts';
import type { Outcome } from '../../domain/visit/visit.ts';
import { DISTRIBUTION_STEP_RUNNERS } from '../distributions/index.ts';
import { acquireEtcdSlot, proveMember, restartEtcd, snapshotEtcd } from '../etcd/steps.ts';
import { CERTIFICATE_STEP_RUNNERS } from '../operations/certificates/steps.ts';
import { installUpdates, rebootIfNeeded, runCommand, setCgroups } from '../operations/maintenance/steps.ts';
import { adoptKubelet, proveRestored, startRestored, stopForRestore } from '../operations/restore/steps.ts';
import { watchInService } from './after-uncordon.ts';
import { adoptCordon, drain, drainIfFull, drainUnlessApiDown, uncordon } from './drain.ts';
import { newOrOld, type NodeVisit, type StepRunner, type StepRunners } from './node-visit.ts';
import { awaitPackageLock, stage, takeBaseline } from './prepare.ts';
import {
  awaitAddons,
  isApproved,
  proveAfterWaits,
  proveInService,
  proveNode,
  remediateRuntime,
  repair,
} from './proof.ts';
import { awaitRuntime, reboot, startKubelet, stopKubelet, swapRuntime } from './restart.ts';
import { acquireRollbackSlot, acquireSlot, awaitHealthGates } from './slot.ts';

const STEP_RUNNERS: StepRunners<Step> = {
  stage,
  'await-package-lock': awaitPackageLock,
  'acquire-slot': acquireSlot,
  'acquire-rollback-slot': acquireRollbackSlot,
  'await-health-gates': awaitHealthGates,
  'take-baseline': async (node) => void (node.start = await takeBaseline(node)),
  'adopt-cordon': adoptCordon,
  'before-drain-hooks': (node) =>
    node.hooks.beforeDrain(node.start?.bearsOurCordon ?? node.exposure !== 'none'),

  'remediate-runtime': remediateRuntime,
  drain,
  'drain-if-full': drainIfFull,
  'drain-unless-api-down': drainUnlessApiDown,
  'after-drain-hooks': async (node) => (node.drained ? node.hooks.afterDrain() : undefined),
  'stop-kubelet': stopKubelet,
  'swap-runtime': swapRuntime,
  'await-runtime': awaitRuntime,
  'start-kubelet': (node, _, files) => startKubelet(node, files),
  reboot,
  repair,
  'roll-back': rollBack,

  'await-addons': awaitAddons,
  prove: (node, _, files) => proveNode(node, files),
  'after-upgrade-hooks': (node) => node.hooks.afterUpgrade(),
  'await-approval': awaitApproval,
  'prove-after-waits': proveAfterWaits,
  'prove-in-service': proveInService,
  uncordon: (node, { isUpgraded }) => uncordon(node, isUpgraded ? node.proved : undefined),
  'watch-in-service': watchInService,

  'snapshot-etcd': snapshotEtcd,
  'acquire-etcd-slot': acquireEtcdSlot,
  'restart-etcd': (node, _, files) => restartEtcd(node, newOrOld(files)),
  'prove-member': (node, _, files) => proveMember(node, newOrOld(files)),

  'install-updates': installUpdates,
  'run-command': runCommand,
  'set-cgroups': (node, _, files) => setCgroups(node, newOrOld(files)),
  'reboot-if-needed': rebootIfNeeded,

  'restore-kubelet': restoreKubelet,
  'stop-for-restore': stopForRestore,
  'start-restored': startRestored,
  'prove-restored': proveRestored,

  ...CERTIFICATE_STEP_RUNNERS,
  ...DISTRIBUTION_STEP_RUNNERS,
};

/** Runs the steps in order. Returns an outcome only if a step has ended the visit. */
export async function runSteps(node: NodeVisit, steps: Step[], files: FileSet): Promise<Outcome | undefined> {
  for (const step of steps) {
    const run = STEP_RUNNERS[step.kind] as StepRunner<Step>;
    const outcome = await (run(node, step, files) as Promise<Outcome | undefined>);
    if (outcome) return outcome;
  }
  return undefined;
}

export async function rollBack(node: NodeVisit): Promise<void> {
  // Undo the control plane first, since it may be why the API server is down.
  await undoControlPlane(node);
  await runSteps(node, node.nodePlan.rollback, 'snapshot');
}

/** Safe only until the node is proved: before that, no other node depends on its new control plane. */
export async function undoControlPlane(node: NodeVisit): Promise<void> {
  if (node.hasUnprovedControlPlane) await runSteps(node, node.controlPlaneSteps, 'snapshot');
}

async function awaitApproval(node: NodeVisit): Promise<Outcome | undefined> {
  if (!node.needsApproval || (await isApproved(node))) return undefined;
  if (node.course === 'one-way') throw new CancelledFailure('it was not approved');
  node.beginRollback();
  await rollBack(node);
  return node.rolledBack();
}

async function restoreKubelet(node: NodeVisit, { drains }: StepOf<'restore-kubelet'>): Promise<void> {
  await adoptKubelet(node);
  if (drains) return rollBack(node);
  await stopKubelet(node);
  await startKubelet(node, 'snapshot');
}
