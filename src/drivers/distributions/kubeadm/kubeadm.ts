import { z } from 'zod';
import { flagsDroppedBy } from '../../../domain/distributions/kubeadm/kubelet-flags.ts';
import type { ControlPlane, KubeadmRun } from '../../../domain/drivers/host.ts';
import { DEFAULT_SPEC } from '../../../domain/spec.ts';
import { minorOf } from '../../../domain/version.ts';
import type { ShellCall } from '../../host/functions.ts';
import { runJob } from '../../host/jobs/jobs.ts';
import type { Remote } from '../../host/remote.ts';
import { lines } from '../../host/shapes.ts';
import { isEtcdCurrent, makePatches } from './edits.ts';

export function kubeadm(remote: Remote): Omit<ControlPlane, 'components' | 'declared'> {
  return {
    upgrade(job, run) {
      // Never use less than the default deadline, so that a timeout does not interrupt kubeadm's own rollback.
      const timeoutMs = Math.max(job.timeoutMs, DEFAULT_SPEC.deadlinesMs.kubeadm);
      return runJob(remote, { ...job, timeoutMs }, [
        ...runnerOf(run),
        job.upgradeId,
        flagsDroppedBy(run.version).join(' '),
        ...kubeadmArguments(run),
      ]);
    },
    makePatches: (upgradeId, keeps, run) => makePatches(remote, upgradeId, keeps, run),
    isEtcdCurrent: (cluster, node, run) => isEtcdCurrent(remote, cluster, node, run),
    kubeletServer: async () =>
      (await remote.ask(['kubelet_server'], z.object({ server: lines }))).server[0]?.trim(),
  };
}

/** Before 1.32, --skip-phases cannot skip addons, and kubeadm skips an addon only if its ConfigMap is missing. */
function canSkipAddons(version: string): boolean {
  return minorOf(version) >= 32;
}

function runnerOf({ kubespray, version, role, scope }: KubeadmRun): ShellCall {
  if (scope.keepsEtcd) return ['run_kubeadm_beside_etcd'];
  if (!kubespray || role !== 'control-plane') return ['run_kubeadm'];
  const addons = canSkipAddons(version) ? 'skips' : 'overwrites';
  return ['run_kubespray_kubeadm', version, addons, kubespray.movesKubeProxy ? 'moves' : 'stays'];
}

export function kubeadmArguments(run: KubeadmRun): string[] {
  const { command, version, kubespray, etcdLayout = 'static-pod', ignorePreflightErrors, patches } = run;
  // Kubespray manages its own addons, so tell kubeadm that there are none.
  const addons = kubespray ? { coreDns: false, kubeProxy: false } : run.scope;
  const absent = [
    ...(addons.coreDns ? [] : ['addon/coredns']),
    ...(addons.kubeProxy ? [] : ['addon/kube-proxy']),
  ];
  const skipped = canSkipAddons(version) ? absent : [];
  const ignored = [
    ...ignorePreflightErrors,
    // kubeadm would pull an absent addon's image too. Staging has pulled all that the node needs.
    ...(absent.length > 0 ? ['ImagePull'] : []),
    // These two fail where there is no CoreDNS to read a version from.
    ...(addons.coreDns ? [] : ['CoreDNSUnsupportedPlugins', 'CoreDNSMigration']),
  ];
  return [
    'upgrade',
    ...(command === 'apply' ? ['apply', `v${version}`, '--yes'] : ['node']),
    ...(skipped.length > 0 ? [`--skip-phases=${skipped.join()}`] : []),
    ...(ignored.length > 0 ? [`--ignore-preflight-errors=${ignored.join()}`] : []),
    ...(etcdLayout === 'static-pod' && !run.scope.keepsEtcd ? [] : ['--etcd-upgrade=false']),
    ...(patches === undefined ? [] : [`--patches=${patches}`]),
  ];
}
