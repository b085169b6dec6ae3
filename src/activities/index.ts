import type { Minuted } from '../domain/minutes.ts';
import type { OpenWorld } from '../domain/world.ts';
import { awaitAddons } from './addons.ts';
import { takeBaseline } from './baseline.ts';
import { cleanHost, releaseCluster } from './clean-up.ts';
import { replaceControlPlane } from './containers.ts';
import { runKubeadm } from './control-plane.ts';
import { drainIfAble } from './drain-if-able.ts';
import { awaitWorkloads, drain, hasApiDown } from './drain.ts';
import { passEtcdGate, proveMember, proveRestoredMember, swapEtcd } from './etcd.ts';
import { reportSetback } from './events.ts';
import { cordon, leaveGate, passGate, quarantine, uncordon } from './gate.ts';
import { awaitHealth } from './health.ts';
import { runHook } from './hooks.ts';
import {
  awaitPackageLock,
  installAndStartKubelet,
  reviveKubelet,
  startKubelet,
  stopKubelet,
} from './kubelet.ts';
import { claimCluster, claimIfAble, confirmLease, reclaimCluster } from './lease.ts';
import { applyEdit, proveBootOrder, reboot } from './machine.ts';
import { proveDns } from './network-proof.ts';
import { findNewcomers } from './newcomers.ts';
import { notify } from './notify.ts';
import { prove } from './prove.ts';
import { reportsOfClosedVisits } from './reconcile.ts';
import { snapshotEtcd } from './restore-point.ts';
import { adoptKubelet, startRestored, stopForRestore } from './restore.ts';
import { awaitRuntime, restartRuntime, swapRuntime } from './runtime.ts';
import { soak } from './soak.ts';
import { stage, stageForVisit } from './stage.ts';
import { chooseCompany, findWindow } from './turns.ts';
import { activity, batchActivity, plainActivity } from './wrapper.ts';
import { stageImage } from './distributions/machine-image/stage-image.ts';

type Table = ReturnType<typeof createActivities>;

/** As workflows call them, with the minutes taken off their results. */
export type Activities = {
  [Name in keyof Table]: (
    ...inputs: Parameters<Table[Name]>
  ) => Promise<Exclude<Awaited<ReturnType<Table[Name]>>, Minuted<unknown>>>;
};

/** Every activity, with the deadline that it runs under. */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- this table defines the type
export function createActivities(open: OpenWorld) {
  return {
    claimCluster: activity(open, 'gate', claimCluster),
    stageNodes: batchActivity(open, 'stage', stage),
    reportsOfClosedVisits: plainActivity(reportsOfClosedVisits),
    findWindow: plainActivity(findWindow),
    chooseCompany: activity(open, 'cleanup', chooseCompany),
    findNewcomers: activity(open, 'stage', findNewcomers),
    notify: activity(open, 'cleanup', notify),
    cleanHosts: batchActivity(open, 'cleanup', cleanHost),
    releaseCluster: activity(open, 'cleanup', releaseCluster),

    stage: activity(open, 'stage', stageForVisit),
    passGate: activity(open, 'gate', passGate),
    takeBaseline: activity(open, 'baseline', takeBaseline),
    snapshotEtcd: activity(open, 'etcdSnapshot', snapshotEtcd),
    runKubeadm: activity(open, 'kubeadm', runKubeadm),
    awaitAddons: activity(open, 'workloads', awaitAddons),
    cordon: activity(open, 'gate', cordon),
    drain: activity(open, 'drain', drain),
    stopKubelet: activity(open, 'stopKubelet', stopKubelet),
    swapRuntime: activity(open, 'swapRuntime', swapRuntime),
    awaitRuntime: activity(open, 'runtime', awaitRuntime),
    startKubelet: activity(open, 'startKubelet', startKubelet),
    prove: activity(open, 'prove', prove),
    uncordon: activity(open, 'uncordon', uncordon),
    leaveGate: activity(open, 'uncordon', leaveGate),
    confirmLease: activity(open, 'uncordon', confirmLease),
    soak: activity(open, 'prove', soak),
    awaitHealth: activity(open, 'health', awaitHealth),
    runHook: activity(open, 'hook', runHook),
    awaitWorkloads: activity(open, 'workloads', awaitWorkloads),
    proveDns: activity(open, 'prove', proveDns),
    reportSetback: activity(open, 'cleanup', reportSetback),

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
    replaceControlPlane: activity(open, 'containers', replaceControlPlane),
    stageImage: activity(open, 'image', stageImage),

    passEtcdGate: activity(open, 'gate', passEtcdGate),
    swapEtcd: activity(open, 'etcd', swapEtcd),
    proveMember: activity(open, 'etcd', proveMember),

    claimIfAble: activity(open, 'gate', claimIfAble),
    adoptKubelet: activity(open, 'restore', adoptKubelet),
    stopForRestore: activity(open, 'restore', stopForRestore),
    startRestored: activity(open, 'restore', startRestored),
    proveRestoredMember: activity(open, 'restore', proveRestoredMember),
    reclaimCluster: activity(open, 'restore', reclaimCluster),
  };
}
