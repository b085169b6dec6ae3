import { downloadsFor, type Artifacts, type Download, type Piece } from '../../domain/artifacts/downloads.ts';
import type { Host, KubeadmScope } from '../../domain/drivers/host.ts';
import { BelayError } from '../../domain/errors.ts';
import type { KubeadmSettings } from '../../domain/facts/cluster.ts';
import type { Profile } from '../../domain/plan/plan.ts';
import type { Spec } from '../../domain/spec.ts';
import type { NodeTask } from '../../domain/visit/visit.ts';
import { canKeepEtcd } from '../distributions/kubeadm/run-kubeadm.ts';
import type { Attempt } from '../execution/attempt.ts';
import { settleAll } from '../execution/settle-all.ts';
import { stageRestore } from '../operations/restore/restore.ts';
import { ourLease } from '../rollout/lease.ts';
import { confirmMachine } from './identity.ts';

const NO_ADDONS = { coreDns: false, kubeProxy: false };

/** Stages once more, as days may have passed, and sees what there is for kubeadm to upgrade. */
export async function stageForVisit(attempt: Attempt, task: NodeTask): Promise<KubeadmScope> {
  const addons = await stage(attempt, task);
  return (await canKeepEtcd(attempt, task)) ? { ...addons, keepsEtcd: true } : addons;
}

/** Brings all that the visit needs onto the node, while it serves. Returns the addons that the cluster has. */
export async function stage(attempt: Attempt, task: NodeTask): Promise<KubeadmSettings['addons']> {
  const { upgradeId, node, profile, spec } = task;
  const { cluster, artifacts } = attempt.drivers;
  const host = attempt.drivers.host(node);
  if (profile.restore) return stageRestore(attempt, task).then(() => NO_ADDONS);
  // A member's gate asks for the Lease instead, since the API may be down for want of that member.
  if (!profile.etcd) {
    await ourLease(cluster, upgradeId);
    await confirmMachine(attempt.drivers, node);
  }
  await host.workspace.claim(upgradeId);

  const downloads = downloadsFor(profile, spec);
  if (downloads.length > 0) attempt.note(`placing ${downloads.map(([piece]) => piece).join(', ')}`);
  await placeAll(artifacts, host, downloads, spec);
  if (profile.etcd) {
    const { image, to } = profile.etcd;
    if (image) await host.containers.prepare(upgradeId, to, { etcd: image });
    else requireVersion('etcd', await host.etcdUnit.unpack(), to);
    return NO_ADDONS;
  }
  if (profile.containers) {
    attempt.note(`pulling and trying the images of ${profile.containers.version}`);
    await host.containers.prepare(upgradeId, profile.kubeletTo, profile.containers.images);
  }
  if (profile.packages) {
    attempt.note(`downloading the packages with ${profile.packages.manager}`);
    await host.packages.stage(profile.kubeletTo);
  }
  await Promise.all(
    profile.programs.map(async (program) =>
      requireVersion(program, await host.staging.versionOf(program), profile.kubeletTo),
    ),
  );

  const images: string[] = [];
  if (profile.runtime) {
    const { name, to, packages } = profile.runtime;
    const download = packages ? `downloading with ${packages.manager} and ` : '';
    attempt.note(`${download}trying ${name} ${to} with the node's configuration`);
    images.push(await host.runtime.prepare(upgradeId, profile.runtime));
  }
  const settings = await cluster.kubeadmSettings();
  if (profile.kubeadm) {
    if (!settings) throw new BelayError('blocked', 'the kubeadm-config ConfigMap is gone');
    const all = await host.staging.images(settings, profile.kubeletTo);
    images.push(
      ...all.filter(({ component }) => runsOn(profile, component, settings)).map(({ image }) => image),
    );
  }

  // A half-done node's runtime may be down, and its images were pulled the first time.
  if (images.length > 0 && (await host.runtime.inspect()).version !== undefined) {
    for (const image of images) {
      attempt.note(`pulling ${image}`);
      await host.runtime.pull(image);
    }
  }
  // So that a pod which is evicted from another node does not land here, only to move again.
  if (spec.drain.steer !== false && !profile.repair && !profile.skipsDrain)
    await cluster.nodes.setAvoided(node.name, true);
  return settings?.addons ?? NO_ADDONS;
}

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
  throw new BelayError(
    'blocked',
    `the ${program} fetched for ${wanted} says that it is ${version ?? 'no version'}`,
    {
      remedy: 'put the right file and its checksum into the mirror',
    },
  );
}

export function runsOn(
  { role, kubespray, etcdLayout }: Profile,
  component: string,
  { addons }: KubeadmSettings,
): boolean {
  if (component === 'kube-proxy') return addons.kubeProxy;
  if (component === 'coredns') return addons.coreDns && role === 'control-plane' && !kubespray;
  if (component === 'etcd' && etcdLayout !== undefined) return etcdLayout === 'static-pod';
  // kubeadm's health check gives a pause pod 15 s to finish, on any node.
  return component === 'pause' || role === 'control-plane';
}
