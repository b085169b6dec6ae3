import { distributionsIn, getsNewSystem, isDistributionRelease } from '../distributions/index.ts';
import { DISTRIBUTION_LAYOUTS, WHAT_IS_SUPPORTED } from '../distributions/layouts.ts';
import { needsKubernetes, type ClusterState, type InspectedNode } from '../facts/cluster-state.ts';
import type { Layout } from '../facts/host.ts';
import { PACKAGE_MANAGERS } from '../facts/packages.ts';
import type { Finding } from '../findings/finding.ts';
import { nodesToVisit } from '../operations/upgrade/nodes-to-visit.ts';
import { RUNTIME_NAMES } from '../runtime/runtime.ts';
import { blocker } from './blocker.ts';
import { checkPackages } from './packages.ts';

/** For each part of a host's layout, the values that belay has a driver for. */
const SUPPORTED: { [Axis in keyof Layout]: { title: string; values: Layout[Axis][] } } = {
  runtime: { title: 'container runtime', values: [...RUNTIME_NAMES] },
  installer: { title: "kubelet's source", values: ['binaries', ...PACKAGE_MANAGERS, 'container', 'image'] },
  supervisor: { title: "kubelet's supervisor", values: ['systemd', 'container', 'task'] },
  controlPlane: { title: 'layout', values: [...DISTRIBUTION_LAYOUTS] },
  etcd: { title: 'etcd', values: ['static-pod', 'host-service', 'container', 'external', 'none'] },
};

export function checkLayout(state: ClusterState): Finding[] {
  const { spec } = state;
  const findings = nodesToVisit(state).flatMap((node) =>
    checkLayoutOf(
      node,
      needsKubernetes(node, spec.to) && !getsNewSystem(node, spec) ? 'kubernetes' : 'runtime',
    ),
  );
  findings.push(...checkPackages(state));
  if (
    !state.kubeadm &&
    !isDistributionRelease(spec) &&
    !distributionsIn(state).some((each) => each.needsNoKubeadm)
  ) {
    const message = 'the cluster has no kubeadm-config ConfigMap, so kubeadm cannot upgrade it';
    findings.push(blocker('layout-unsupported', message, WHAT_IS_SUPPORTED));
  }
  if (!state.nodes.some(({ role }) => role === 'control-plane')) {
    const remedy = 'label them: kubectl label node NAME node-role.kubernetes.io/control-plane=';
    findings.push(blocker('no-control-plane', 'no Node is labelled as a control plane', remedy));
  }
  for (const { name, os } of state.nodes.filter((node) => node.os !== 'linux')) {
    const message = `a ${os} node is left alone`;
    findings.push({
      id: 'node-not-linux',
      severity: 'info',
      node: name,
      message,
      remedy: 'upgrade it by hand afterwards',
    });
  }
  return findings;
}

export function checkLayoutOf(
  { name: node, host }: InspectedNode,
  work: 'kubernetes' | 'runtime' | 'repair',
): Finding[] {
  if (!host) return [];
  const { layout, missingTools } = host.facts;
  const findings: Finding[] = [];
  for (const axis of Object.keys(SUPPORTED) as (keyof Layout)[]) {
    const { title, values } = SUPPORTED[axis];
    // Where the kubelet came from matters only when it is replaced.
    if (axis === 'installer' && work !== 'kubernetes') continue;
    if ((values as string[]).includes(layout[axis])) continue;
    const message = `its ${title} is ${layout[axis]}, for which belay has no driver`;
    findings.push(blocker('layout-unsupported', message, WHAT_IS_SUPPORTED, node));
  }
  if (missingTools.length > 0) {
    const message = `it lacks ${missingTools.join(', ')}`;
    findings.push(blocker('tools-missing', message, 'install them on the node', node));
  }
  return findings;
}
