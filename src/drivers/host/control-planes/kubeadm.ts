import { DEFAULT_SPEC } from '../../../domain/spec.ts';
import type { ControlPlane, KubeadmRun } from '../../../domain/host.ts';
import { minorOf } from '../../../domain/version.ts';
import { runJob } from '../jobs/jobs.ts';
import type { Remote } from '../remote.ts';
import { staticPods } from './static-pods.ts';

export function kubeadm(remote: Remote): ControlPlane {
  return {
    upgrade(job, run) {
      // However short the user's deadline, the node never cuts kubeadm's own rollback off.
      const timeoutMs = Math.max(job.timeoutMs, DEFAULT_SPEC.deadlinesMs.kubeadm);
      return runJob(remote, { ...job, timeoutMs }, ['run_kubeadm', job.upgradeId, ...kubeadmArguments(run)]);
    },
    components: staticPods(remote),
  };
}

export function kubeadmArguments({
  command,
  version,
  addons,
  patches,
  ignorePreflightErrors,
}: KubeadmRun): string[] {
  // Before 1.32 addons are no phases, and kubeadm itself skips one whose ConfigMap is missing.
  const absent = [
    ...(addons.coreDns ? [] : ['addon/coredns']),
    ...(addons.kubeProxy ? [] : ['addon/kube-proxy']),
  ];
  const skipped = minorOf(version) >= 32 ? absent : [];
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
    ...(patches === undefined ? [] : [`--patches=${patches}`]),
  ];
}
