import type { KubeadmSettings } from '../domain/cluster.ts';
import { kubernetesDownload } from '../domain/downloads.ts';
import { BelayError } from '../domain/errors.ts';
import type { Role } from '../domain/plan.ts';
import type { NodeTask } from '../domain/visit.ts';
import type { Attempt } from './attempt.ts';
import { ourLease } from './lease.ts';

/** Brings all that the visit needs onto the node, while it serves. Returns the addons that the cluster has. */
export async function stage(
  attempt: Attempt,
  { upgradeId, node, profile, spec }: NodeTask,
): Promise<KubeadmSettings['addons']> {
  const { cluster, artifacts } = attempt.world;
  const host = attempt.world.host(node);
  await ourLease(cluster, upgradeId);
  await host.workspace.claim(upgradeId);

  for (const program of profile.programs) {
    attempt.note(`placing ${program} ${spec.to}`);
    await host.staging.place(
      program,
      await artifacts.fetch(kubernetesDownload(program, spec.to, profile.arch)),
    );
    const version = await host.staging.versionOf(program);
    if (version !== spec.to) {
      throw new BelayError(
        'blocked',
        `the ${program} fetched for ${spec.to} says that it is ${version ?? 'no version'}`,
        {
          remedy: 'put the right file and its checksum into the mirror',
        },
      );
    }
  }

  const settings = await cluster.kubeadmSettings();
  if (!settings) throw new BelayError('blocked', 'the kubeadm-config ConfigMap is gone');
  for (const { component, image } of await host.staging.images(settings, spec.to)) {
    if (!runsOn(profile.role, component, settings)) continue;
    attempt.note(`pulling ${image}`);
    await host.runtime.pull(image);
  }
  return settings.addons;
}

function runsOn(role: Role, component: string, { addons }: KubeadmSettings): boolean {
  if (component === 'kube-proxy') return addons.kubeProxy;
  if (component === 'coredns') return addons.coreDns && role === 'control-plane';
  // kubeadm's health check gives a pause pod 15 s to finish, on any node.
  return component === 'pause' || role === 'control-plane';
}
