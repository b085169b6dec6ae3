// What the cluster shows, read with none of belay's code.
import type { V1Node, V1Pod } from '@kubernetes/client-node';
import { expect } from 'vitest';
import type { Lab, LabNode, Outcome } from '../../lab.ts';

export function expectStatus(outcome: Outcome, status: number) {
  expect(outcome.status, `${outcome.stdout}\n${outcome.stderr}`).toBe(status);
}

/** Asks the running process, not the file. */
export function runningVersion(node: LabNode, program: string) {
  // The kernel keeps 15 characters of a process's name.
  const pid = `$(pgrep --oldest --exact ${program.slice(0, 15)})`;
  return node.run(`/proc/${pid}/exe --version | grep -Eo '[0-9]+\\.[0-9]+\\.[0-9]+' | sed -n 1p`);
}

export function invocationOf(node: LabNode, unit: string) {
  return node.run(`systemctl show --value --property InvocationID ${unit}`);
}

export async function isCordoned(lab: Lab, name: string) {
  return (await lab.get<V1Node>('node', name)).spec?.unschedulable === true;
}

export async function expectVersionEverywhere(lab: Lab, version: string) {
  const { items } = await lab.get<{ items: V1Node[] }>('nodes');
  expect(items.map((node) => node.status?.nodeInfo?.kubeletVersion)).toEqual(
    lab.nodes.map(() => `v${version}`),
  );
  for (const node of lab.nodes) {
    const controlPlane = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];
    for (const program of ['kubelet', ...(node.role === 'control-plane' ? controlPlane : [])]) {
      expect(await runningVersion(node, program), `${program} on ${node.name}`).toBe(version);
    }
    expect(await node.run('kubeadm version --output short')).toBe(`v${version}`);
  }
}

/** Snapshots may stay, and so may the drop-ins and trust entries that are part of what was asked for. */
export async function expectNoMark(lab: Lab) {
  const { items } = await lab.get<{ items: (V1Node & V1Pod)[] }>('nodes,pods,leases', '--all-namespaces');
  const marked = items.filter(({ metadata, spec }) => {
    const { name, labels, annotations } = metadata ?? {};
    const words = [
      name,
      ...Object.keys({ ...labels, ...annotations }),
      ...(spec?.taints ?? []).map(({ key }) => key),
    ];
    return spec?.unschedulable === true || words.some((word) => word?.includes('belay'));
  });
  expect(marked.map(({ kind, metadata }) => `${kind}/${metadata?.name}`)).toEqual([]);

  for (const node of lab.machines) {
    const files = await node.run(
      `find /etc /usr /opt /run /tmp /var/lib /var/tmp -ignore_readdir_race -xdev -path /var/lib/belay/snapshots -prune \\
        -o -path '*belay*' ! -path /var/lib/belay ! -name '*-belay*.conf' ! -name belay-installed \\
        ! -name zz-belay-cgroup-v2.cfg -print`,
    );
    const units = await node.run("systemctl list-units --all --no-legend 'belay*'");
    expect({ node: node.name, files, units }).toEqual({ node: node.name, files: '', units: '' });
  }
}
