import type { KubeadmSettings } from '../domain/cluster.ts';
import { downloadsFor } from '../domain/downloads.ts';
import { BelayError } from '../domain/errors.ts';
import type { Role } from '../domain/plan.ts';
import type { NodeTask } from '../domain/visit.ts';
import type { Attempt } from './attempt.ts';
import { confirmMachine } from './identity.ts';
import { ourLease } from './lease.ts';

/** Brings all that the visit needs onto the node, while it serves. Returns the addons that the cluster has. */
export async function stage(attempt: Attempt, task: NodeTask): Promise<KubeadmSettings['addons']> {
  const { upgradeId, node, profile, spec } = task;
  const { cluster, artifacts } = attempt.world;
  const host = attempt.world.host(node);
  await ourLease(cluster, upgradeId);
  await confirmMachine(attempt.world, node);
  await host.workspace.claim(upgradeId);

  for (const [piece, download] of downloadsFor(profile, spec)) {
    attempt.note(`placing ${download.url.split('/').at(-1) ?? piece}`);
    await host.staging.place(piece, await artifacts.fetch(download));
  }
  for (const program of profile.programs) {
    const version = await host.staging.versionOf(program);
    if (version === profile.kubeletTo) continue;
    const message = `the ${program} fetched for ${profile.kubeletTo} says that it is ${version ?? 'no version'}`;
    throw new BelayError('blocked', message, {
      remedy: 'put the right file and its checksum into the mirror',
    });
  }

  const images: string[] = [];
  if (profile.runtime) {
    attempt.note(`trying ${profile.runtime.name} ${profile.runtime.to} with the node's configuration`);
    images.push(await host.runtime.prepare(upgradeId, profile.runtime));
  }
  const settings = await cluster.kubeadmSettings();
  if (profile.kubeadm) {
    if (!settings) throw new BelayError('blocked', 'the kubeadm-config ConfigMap is gone');
    const all = await host.staging.images(settings, profile.kubeletTo);
    images.push(
      ...all.filter(({ component }) => runsOn(profile.role, component, settings)).map(({ image }) => image),
    );
  }

  // A half-done node's runtime may be down, and its images were pulled the first time.
  if (images.length > 0 && (await host.runtime.inspect()).version !== undefined) {
    for (const image of images) {
      attempt.note(`pulling ${image}`);
      await host.runtime.pull(image);
    }
  }
  return settings?.addons ?? { coreDns: false, kubeProxy: false };
}

function runsOn(role: Role, component: string, { addons }: KubeadmSettings): boolean {
  if (component === 'kube-proxy') return addons.kubeProxy;
  if (component === 'coredns') return addons.coreDns && role === 'control-plane';
  // kubeadm's health check gives a pause pod 15 s to finish, on any node.
  return component === 'pause' || role === 'control-plane';
}
