import { z } from 'zod';
import { flagsDroppedBy } from '../../../domain/distributions/kubeadm/kubelet-flags.ts';
import type { ControlPlane, KubeadmRun } from '../../../domain/drivers/host.ts';
import { DEFAULT_SPEC } from '../../../domain/spec.ts';
import type { ShellCall } from '../../host/functions.ts';
import { runJob } from '../../host/jobs/jobs.ts';
import { NodeApi } from '../../host/node-api.ts';
import type { Remote } from '../../host/remote.ts';
import { lines } from '../../host/shapes.ts';
import { watched } from '../../host/static-pods/restarts.ts';
import { addonConflicts, upgradeAddons } from './addons.ts';
import { canSkipAddons, kubeadmArguments } from './arguments.ts';
import { withKubeadmCopy } from './copy.ts';
import { dryRun } from './dry-run.ts';
import { isEtcdCurrent, makePatches } from './edits.ts';
import { keptManifests } from './kept-manifests.ts';

export function kubeadm(remote: Remote): Omit<ControlPlane, 'components' | 'declared'> {
  return {
    upgrade(job, run) {
      // Never use less than the default deadline, so that a timeout does not interrupt kubeadm's own rollback.
      const timeoutMs = Math.max(job.timeoutMs, DEFAULT_SPEC.deadlinesMs.kubeadm);
      const call: ShellCall = [
        ...runnerOf(run),
        job.upgradeId,
        flagsDroppedBy(run.version).join(' '),
        ...kubeadmArguments(run),
      ];
      if (run.role !== 'control-plane') return runJob(remote, { ...job, timeoutMs }, call);
      const { reversibleTo: old } = run;
      const keeper: ShellCall = old ? ['keeping_manifests', job.upgradeId, old] : ['dropping_manifests'];
      const restartsEtcd = run.etcdLayout === 'static-pod' && !run.scope.keepsEtcd;
      return runJob(remote, { ...job, timeoutMs }, watched(run.version, [...keeper, ...call], restartsEtcd));
    },
    ...keptManifests(remote),
    dryRun: (run) => dryRun(remote, run),
    withCopy: (node, stage, work) => withKubeadmCopy(remote, node, stage, work),
    addonConflicts: async (upgrade) => addonConflicts(remote, await NodeApi.asAdmin(remote), upgrade),
    upgradeAddons: async (upgrade) => upgradeAddons(remote, await NodeApi.asAdmin(remote), upgrade),
    makePatches: (upgradeId, own, run) => makePatches(remote, upgradeId, own, run),
    isEtcdCurrent: (cluster, node, run) => isEtcdCurrent(remote, cluster, node, run),
    kubeletServer: async () =>
      (await remote.ask(['kubelet_server'], z.object({ server: lines }))).server[0]?.trim(),
  };
}

function runnerOf({ wrapper, version, role, scope, holdsBack }: KubeadmRun): ShellCall {
  const runner = scope.keepsEtcd ? 'run_kubeadm_beside_etcd' : 'run_kubeadm';
  if (!wrapper || role !== 'control-plane') return [runner];
  const addons = canSkipAddons(version) ? 'skips' : 'overwrites';
  const proxy = wrapper.movesKubeProxy && !holdsBack ? 'moves' : 'stays';
  return ['run_wrapped_kubeadm', holdsBack ? '' : version, addons, proxy, runner];
}
