import type { Artifacts, Download, Piece } from '../../domain/artifacts/downloads.ts';
import type { Host } from '../../domain/drivers/host.ts';
import { BelayError } from '../../domain/errors.ts';
import type { KubeadmSettings } from '../../domain/facts/cluster.ts';
import { stepOf, type NodePlan } from '../../domain/plan/node-plan.ts';
import type { Spec } from '../../domain/spec.ts';
import { settleAll } from '../execution/settle-all.ts';

export async function placeAll(
  artifacts: Artifacts,
  host: Host,
  downloads: [Piece, Download][],
  { downloadOnNodes }: Spec,
): Promise<void> {
  await settleAll(
    downloads.map(async ([piece, download]) => {
      const artifact = await artifacts.fetch(download);
      await host.staging.place(piece, downloadOnNodes === false ? { ...artifact, url: undefined } : artifact);
    }),
  );
}

export function requireVersion(program: string, version: string | undefined, wanted: string): void {
  if (version === wanted) return;
  throw new BelayError('blocked', `the ${program} fetched for ${wanted} reports ${version ?? 'no version'}`, {
    remedy: 'put the right file and its checksum into the mirror',
  });
}

/** Whether the node needs the image of this component of Kubernetes. */
export function runsOn(nodePlan: NodePlan, component: string, { addons }: KubeadmSettings): boolean {
  const { role, etcdLayout } = nodePlan;
  if (component === 'kube-proxy') return addons.kubeProxy;
  if (component === 'coredns')
    return addons.coreDns && stepOf(nodePlan, 'await-addons')?.addons.includes(component) === true;
  if (component === 'etcd' && etcdLayout !== undefined) return etcdLayout === 'static-pod';
  // kubeadm's health check gives a pause pod 15 s to finish, on any node.
  return component === 'pause' || role === 'control-plane';
}
