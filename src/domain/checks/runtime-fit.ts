import type { InspectedNode } from '../facts/cluster-state.ts';
import { kubeletSetting } from '../facts/host-conditions.ts';
import type { Finding } from '../findings/finding.ts';
import { plannedRuntimeOf, replacesSystem } from '../plan/node-plan.ts';
import { supportedRoute } from '../runtime/containerd-releases.ts';
import type { RuntimeName } from '../runtime/runtime.ts';
import { isOlder, majorOf, minorOf } from '../version.ts';
import { blocker } from './blocker.ts';
import type { PlannedNode } from './planned-node.ts';

/** From these versions on, the runtime reports its cgroup driver, and a kubelet of 1.31 or later uses that. */
const REPORTS_CGROUP_DRIVER: Partial<Record<RuntimeName, string>> = {
  containerd: '2.0.0',
  'cri-o': '1.28.0',
};
const CONFIG_FILES: Partial<Record<RuntimeName, string>> = {
  containerd: '/etc/containerd/config.toml',
  'cri-o': '/etc/crio',
};

/** Whether the runtime would start again, and suit the new kubelet. */
export function checkRuntimeFit(
  { name: node, host }: InspectedNode,
  { nodePlan, conditions, facts }: PlannedNode,
): Finding[] {
  const version = plannedRuntimeOf(nodePlan)?.to ?? host?.runtime.versionOnDisk;
  if (!host || !version || replacesSystem(nodePlan)) return [];
  const { name } = host.runtime;
  const { oci, ociOnDisk, onDisk } = host.setup;
  const files = CONFIG_FILES[name];
  const minor = minorOf(nodePlan.kubeletTo);
  const flaws = [
    ...(onDisk?.disablesCri ? ['have its CRI plugin disabled'] : []),
    ...(oci && !ociOnDisk && !onDisk?.disablesCri ? ['not read its configuration'] : []),
    ...(onDisk?.lostHandlers ?? []).map(
      (handler) => `have no handler ${handler}, which pods on the node use`,
    ),
    ...(onDisk?.pending?.missing ?? []).map((path) => `look for ${path}, which is not there`),
  ];
  const findings = (files ? flaws : []).map((flaw) =>
    blocker('runtime-config-broken', `after a restart, ${name} would ${flaw}`, `fix ${files ?? ''}`, node),
  );

  const kubelets =
    conditions.kubelet && (kubeletSetting(conditions.kubelet, 'cgroup-driver', 'cgroupDriver') ?? 'cgroupfs');
  const isAsked = minor >= 31 && !isOlder(version, REPORTS_CGROUP_DRIVER[name] ?? version);
  if (kubelets && onDisk?.cgroupDriver && kubelets !== onDisk.cgroupDriver && !isAsked) {
    const setting =
      name === 'cri-o'
        ? `cgroup_manager = "${kubelets}"`
        : `SystemdCgroup = ${String(kubelets === 'systemd')}`;
    findings.push({
      id: 'cgroup-driver-mismatch',
      // Only a warning under cgroup v1, where many nodes work despite the mismatch.
      severity: facts.cgroupVersion === 2 || nodePlan.operation === 'migration' ? 'blocker' : 'warning',
      node,
      message: `the kubelet's cgroup driver is ${kubelets} and that of ${name} is ${onDisk.cgroupDriver}, so pods may be killed minutes after they start`,
      remedy: `set ${setting} in ${files ?? ''}`,
    });
  }

  if (name === 'containerd' && majorOf(version) === 1 && minor >= 36) {
    const message = `containerd ${version} ${minor >= 38 ? 'does not work with' : 'is not supported under'} Kubernetes 1.${minor}`;
    const route = supportedRoute(version, '2.3.0') ?? ['2.3'];
    const remedy = `with --runtime-version, upgrade containerd to ${route.join(', then to ')}`;
    findings.push({
      id: 'runtime-too-old',
      severity: minor >= 38 ? 'blocker' : 'warning',
      node,
      message,
      remedy,
    });
  }
  return findings;
}
