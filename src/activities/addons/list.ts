import { findAddons, type InstalledAddon } from '../../domain/addons/find.ts';
import type { Drivers } from '../../domain/drivers/index.ts';
import { BelayError, expected } from '../../domain/errors.ts';
import { listSome } from '../../domain/format.ts';
import type { Spec } from '../../domain/spec.ts';

interface AddonListing {
  addons: InstalledAddon[];
  /** Why some or all of Helm's releases are not read. The list may then be incomplete. */
  unread?: string;
}

/** Goes on without Helm's releases: many who may list workloads may not list Secrets, and the images name most addons. */
export async function listAddons({ cluster: { preflight } }: Drivers, spec: Spec): Promise<AddonListing> {
  const [workloads, releases] = await Promise.all([
    preflight.workloads(),
    preflight.helmReleases().catch(expected),
  ]);
  if (releases instanceof BelayError)
    return { addons: findAddons(workloads, [], spec.addons), unread: releases.message };
  const damaged = releases.filter(({ kinds }) => !kinds).map(({ namespace, name }) => `${namespace}/${name}`);
  return {
    addons: findAddons(workloads, releases, spec.addons),
    unread: damaged.length > 0 ? `cannot decode ${listSome(damaged)}` : undefined,
  };
}
