import { needsKubernetes, type ClusterState, type InspectedNode } from '../../facts/cluster-state.ts';
import type { ComponentSettings } from '../../facts/cluster.ts';
import type { Layout } from '../../facts/host.ts';
import type { Finding } from '../../findings/finding.ts';
import { listSome } from '../../format.ts';

const CONFIG_FILE = '/etc/kubernetes/kubeadm-config.yaml';

export function isKubespray({ host }: InspectedNode): boolean {
  return host?.facts.layout.controlPlane === 'kubespray';
}

export function checkRestore(layouts: Layout['controlPlane'][], to: string): Finding[] {
  if (!layouts.includes('kubespray')) return [];
  const message = "Kubespray's next run installs whatever its inventory names";
  const remedy = `set kube_version back to ${to}, and etcd_version to what it was`;
  return [{ id: 'kubespray-inventory-ahead', severity: 'warning', message, remedy }];
}

export function checkKubespray(state: ClusterState, nodesToVisit: InspectedNode[]): Finding[] {
  const moving = nodesToVisit.filter((node) => needsKubernetes(node, state.spec.to));
  if (!state.nodes.some(isKubespray) || moving.length === 0) return [];

  const findings: Finding[] = [];
  for (const { name: node, host } of moving) {
    if (!host?.declared) continue;
    const { file, live, missingFiles } = host.declared;
    const lost = file ? lostSettings(state.kubeadm?.settings ?? {}, file, live) : [];
    if (lost.length > 0) {
      findings.push({
        id: 'kubeadm-config-stale',
        severity: 'blocker',
        node,
        message: `kubeadm reads only its ConfigMap, which differs from what runs and from ${CONFIG_FILE} in ${listSome(lost, 8)}`,
        remedy: `check the file's kubernetesVersion, then on that node: kubeadm init phase upload-config kubeadm --config ${CONFIG_FILE}. A setting that differs by node belongs in a patch`,
      });
    }
    if (missingFiles.length > 0) {
      findings.push({
        id: 'etcd-client-files-missing',
        severity: 'blocker',
        node,
        message: `kubeadm would configure its API server to reach etcd with ${listSome(missingFiles)}, which the node lacks`,
        remedy: 'copy them from the first control-plane node',
      });
    }
  }
  return [
    ...findings,
    {
      id: 'kubespray-parts-stay',
      severity: 'info',
      message:
        "the CNI, CoreDNS, nodelocaldns, the pause image, crictl and the workers' API balancer keep their versions",
      remedy: 'upgrade them with Kubespray afterwards',
    },
  ];
}

function lostSettings(stored: ComponentSettings, file: ComponentSettings, live: ComponentSettings): string[] {
  return Object.keys({ ...stored, ...file }).filter((name) => {
    if (stored[name] === file[name] || stored[name] === live[name]) return false;
    // Where the file leaves a flag out, the manifest has kubeadm's default or nothing.
    return file[name] === undefined || file[name] === live[name];
  });
}
