import type { OpenDrivers } from '../domain/drivers/index.ts';
import type { WithStepLog } from '../domain/visit/step-log.ts';
import { recordAddon } from './addons/baseline.ts';
import { applyAddon, putAddonBack } from './addons/change.ts';
import { hasAddonMoved, proveAddon } from './addons/prove.ts';
import { distributionActivities } from './distributions/index.ts';
import { drainIfAble } from './drain/drain-if-able.ts';
import { awaitWorkloads, drain, hasApiDown } from './drain/drain.ts';
import { acquireEtcdSlot, proveMember, proveRestoredMember, swapEtcd } from './etcd/members.ts';
import { activity, batchActivity, plainActivity } from './execution/wrapper.ts';
import { passClusterGates, runClusterHook } from './integrations/cluster-hooks.ts';
import { awaitHealth, passHealthGates } from './integrations/health-gates.ts';
import { runHook } from './integrations/hooks.ts';
import { notify } from './integrations/notify.ts';
import { installCertificates, proveCertificates, restartPods } from './operations/certificates/install.ts';
import { findOpenRequests, issueCertificates } from './operations/certificates/issue.ts';
import {
  createCa,
  findCaHolders,
  markTrust,
  publishCa,
  removeRotation,
} from './operations/certificates/rotation.ts';
import { installUpdates, needsReboot, runCommand, setCgroups } from './operations/maintenance/steps.ts';
import { snapshotEtcd } from './operations/restore/restore-point.ts';
import { adoptKubelet, startRestored, stopForRestore } from './operations/restore/restore.ts';
import { findNewNodes } from './operations/upgrade/new-nodes.ts';
import { awaitAddons } from './proof/addons.ts';
import { compareCluster, recordCluster } from './proof/cluster-features.ts';
import { proveDns } from './proof/network.ts';
import { prove } from './proof/prove.ts';
import { soak } from './proof/soak.ts';
import { watchComponents } from './proof/watch-components.ts';
import { cleanHost, releaseCluster } from './rollout/clean-up.ts';
import { claimCluster, claimIfAble, confirmLease, reclaimCluster } from './rollout/lease.ts';
import { reportsOfClosedVisits } from './rollout/reconcile.ts';
import { chooseNextNode, findWindow } from './rollout/schedule.ts';
import { acquireSlot, cordon, quarantine, releaseSlot, uncordon } from './rollout/slots.ts';
import { awaitRuntime, restartRuntime, swapRuntime } from './runtime/runtime.ts';
import { takeBaseline } from './visit/baseline.ts';
import { reportFailedVisit } from './visit/events.ts';
import {
  awaitPackageLock,
  installAndStartKubelet,
  reviveKubelet,
  startKubelet,
  stopKubelet,
} from './visit/kubelet.ts';
import { applyEdit, proveBootOrder, reboot } from './visit/machine.ts';
import { stage, stageForVisit } from './visit/stage.ts';
import { planTurn } from './fleet/plan-turn.ts';

type Table = ReturnType<typeof createActivities>;

/** The activities as workflows call them: with the step log removed from their results. */
export type Activities = {
  [Name in keyof Table]: (
    ...inputs: Parameters<Table[Name]>
  ) => Promise<Exclude<Awaited<ReturnType<Table[Name]>>, WithStepLog<unknown>>>;
};

/** Every activity, with its deadline. Stored histories contain these keys, so never rename one. */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- this table defines the type
export function createActivities(open: OpenDrivers) {
  return {
    planTurn: activity(open, 'stage', planTurn),

    claimCluster: activity(open, 'gate', claimCluster),
    stageNodes: batchActivity(open, 'stage', stage),
    reportsOfClosedVisits: plainActivity(reportsOfClosedVisits),
    findWindow: plainActivity(findWindow),
    chooseCompany: activity(open, 'cleanup', chooseNextNode),
    findNewcomers: activity(open, 'stage', findNewNodes),
    recordCluster: activity(open, 'prove', recordCluster),
    compareCluster: activity(open, 'prove', compareCluster),
    watchComponents: batchActivity(open, 'prove', watchComponents),
    passHealthGates: activity(open, 'health', passHealthGates),
    notify: activity(open, 'cleanup', notify),
    cleanHosts: batchActivity(open, 'cleanup', cleanHost),
    releaseCluster: activity(open, 'cleanup', releaseCluster),

    runClusterHook: activity(open, 'hook', runClusterHook),
    passClusterGates: activity(open, 'health', passClusterGates),
    recordAddon: activity(open, 'prove', recordAddon),
    applyAddon: activity(open, 'workloads', applyAddon),
    hasAddonMoved: activity(open, 'prove', hasAddonMoved),
    proveAddon: activity(open, 'prove', proveAddon),
    putAddonBack: activity(open, 'workloads', putAddonBack),

    stage: activity(open, 'stage', stageForVisit),
    passGate: activity(open, 'gate', acquireSlot),
    takeBaseline: activity(open, 'baseline', takeBaseline),
    snapshotEtcd: activity(open, 'etcdSnapshot', snapshotEtcd),
    awaitAddons: activity(open, 'workloads', awaitAddons),
    cordon: activity(open, 'gate', cordon),
    drain: activity(open, 'drain', drain),
    stopKubelet: activity(open, 'stopKubelet', stopKubelet),
    swapRuntime: activity(open, 'swapRuntime', swapRuntime),
    awaitRuntime: activity(open, 'runtime', awaitRuntime),
    startKubelet: activity(open, 'startKubelet', startKubelet),
    prove: activity(open, 'prove', prove),
    uncordon: activity(open, 'uncordon', uncordon),
    leaveGate: activity(open, 'uncordon', releaseSlot),
    confirmLease: activity(open, 'uncordon', confirmLease),
    soak: activity(open, 'prove', soak),
    awaitHealth: activity(open, 'health', awaitHealth),
    runHook: activity(open, 'hook', runHook),
    awaitWorkloads: activity(open, 'workloads', awaitWorkloads),
    proveDns: activity(open, 'prove', proveDns),
    reportSetback: activity(open, 'cleanup', reportFailedVisit),

    drainIfAble: activity(open, 'drain', drainIfAble),
    hasApiDown: activity(open, 'drain', hasApiDown),
    applyEdit: activity(open, 'mend', applyEdit),
    restartRuntime: activity(open, 'swapRuntime', restartRuntime),
    reboot: activity(open, 'reboot', reboot),
    proveBootOrder: activity(open, 'startKubelet', proveBootOrder),
    proveMildRemedy: activity(open, 'mend', prove),
    quarantine: activity(open, 'uncordon', quarantine),
    awaitPackageLock: activity(open, 'packages', awaitPackageLock),
    installAndStartKubelet: activity(open, 'packages', installAndStartKubelet),
    reviveKubelet: activity(open, 'packages', reviveKubelet),

    installUpdates: activity(open, 'updates', installUpdates),
    runCommand: activity(open, 'command', runCommand),
    setCgroups: activity(open, 'reboot', setCgroups),
    needsReboot: activity(open, 'reboot', needsReboot),

    issueCertificates: activity(open, 'certificates', issueCertificates),
    installCertificates: activity(open, 'certificates', installCertificates),
    proveCertificates: activity(open, 'prove', proveCertificates),
    restartPods: activity(open, 'drain', restartPods),
    findOpenRequests: activity(open, 'certificates', findOpenRequests),
    createCa: activity(open, 'certificates', createCa),
    publishCa: activity(open, 'certificates', publishCa),
    findCaHolders: activity(open, 'certificates', findCaHolders),
    markTrust: activity(open, 'certificates', markTrust),
    removeRotation: activity(open, 'certificates', removeRotation),

    passEtcdGate: activity(open, 'gate', acquireEtcdSlot),
    swapEtcd: activity(open, 'etcd', swapEtcd),
    proveMember: activity(open, 'etcd', proveMember),

    claimIfAble: activity(open, 'gate', claimIfAble),
    adoptKubelet: activity(open, 'restore', adoptKubelet),
    stopForRestore: activity(open, 'restore', stopForRestore),
    startRestored: activity(open, 'restore', startRestored),
    proveRestoredMember: activity(open, 'restore', proveRestoredMember),
    reclaimCluster: activity(open, 'restore', reclaimCluster),

    ...distributionActivities(open),
  };
}
