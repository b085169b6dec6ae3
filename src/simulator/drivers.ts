import type { OpenDrivers, EtcdSnapshotCopies } from '../domain/drivers/index.ts';
import type { Integrations } from '../domain/drivers/integrations.ts';
import { BelayError } from '../domain/errors.ts';
import { versionIn } from '../domain/version.ts';
import { simulatedCluster } from './cluster.ts';
import { hyperkubeOf } from './distributions/rke1/containers.ts';
import { simulatedHost } from './host.ts';
import type { Site } from './site.ts';

const refuse = (): Promise<never> =>
  Promise.reject(new BelayError('blocked', 'nothing is outside a simulated cluster'));
const NO_INTEGRATIONS: Integrations = { run: refuse, get: refuse, post: refuse };
/** A simulated snapshot is no file. */
const NO_COPIES: EtcdSnapshotCopies = {
  noteCluster: () => Promise.resolve(),
  list: () => Promise.resolve([]),
  remove: refuse,
};

/** It stands at the Host and Cluster interfaces, so it can prove workflows and never drivers. */
export function simulatedDrivers(
  site: Site,
  integrations: (signal: AbortSignal) => Integrations = () => NO_INTEGRATIONS,
  snapshotCopies = NO_COPIES,
): OpenDrivers {
  return (signal) => ({
    cluster: simulatedCluster(site, signal),
    artifacts: {
      fetch: ({ url }) => Promise.resolve({ path: url, sha256: '' }),
      newestPatch: (series) => Promise.resolve(`${series}.9`),
    },
    integrations: integrations(signal),
    snapshotCopies,
    rke: {
      release: (version) =>
        Promise.resolve({ version, images: { kubernetes: hyperkubeOf(versionIn(version)) } }),
    },
    host: ({ name }) => simulatedHost(site, site.departed.get(name) ?? site.machine(name), signal),
  });
}
