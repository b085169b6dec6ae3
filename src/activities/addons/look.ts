import { findAddons, type InstalledAddon } from '../../domain/addons/find.ts';
import { releaseOf } from '../../domain/addons/owner.ts';
import type { AddonUpgrade } from '../../domain/addons/upgrade.ts';
import type { Drivers } from '../../domain/drivers/index.ts';
import { titleOfWorkload, type ListedWorkload } from '../../domain/facts/workloads.ts';
import type { Spec } from '../../domain/spec.ts';

interface AddonLook {
  /** Undefined if it is no longer installed. */
  addon?: InstalledAddon;
  /** The workloads of the addon, of its release or else its namespace, and of kube-system, where DNS runs. */
  watched: ListedWorkload[];
}

export async function lookAtAddon(
  { cluster }: Drivers,
  spec: Spec,
  { name, namespace, method }: AddonUpgrade,
): Promise<AddonLook> {
  const release = method.kind === 'helm' ? method.release : undefined;
  const [workloads, releases] = await Promise.all([
    cluster.preflight.workloads(),
    cluster.helmRevisions.deployedIn(
      release?.namespace ?? spec.addons?.[name]?.release?.split('/')[0] ?? namespace,
    ),
  ]);
  const addon = findAddons(workloads, releases, spec.addons).find(
    (each) =>
      each.name === name && each.namespace === namespace && (!release || each.release?.name === release.name),
  );
  const isWatched = (workload: ListedWorkload): boolean =>
    workload.namespace === 'kube-system' ||
    addon?.workloads.includes(titleOfWorkload(workload)) === true ||
    (release
      ? releaseOf(workload) === `${release.namespace}/${release.name}`
      : workload.namespace === namespace);
  return { addon, watched: workloads.filter(isWatched) };
}
