import { BelayError } from '../domain/errors.ts';
import { versionIn } from '../domain/version.ts';
import type { OpenWorld, SnapshotCopies } from '../domain/world.ts';
import { simulatedCluster } from './cluster.ts';
import { hyperkubeOf } from './containers.ts';
import { simulatedHost } from './host.ts';
import type { Site } from './site.ts';
import type { Outside } from '../domain/drivers/integrations.ts';

const refuse = (): Promise<never> =>
  Promise.reject(new BelayError('blocked', 'nothing is outside a simulated cluster'));
const NO_OUTSIDE: Outside = { run: refuse, get: refuse, post: refuse };
/** A simulated snapshot is no file. */
const NO_COPIES: SnapshotCopies = {
  noteCluster: () => Promise.resolve(),
  list: () => Promise.resolve([]),
  remove: refuse,
};

/** It stands at the Host and Cluster interfaces, so it can prove workflows and never drivers. */
export function simulatedWorld(
  site: Site,
  outside: (signal: AbortSignal) => Outside = () => NO_OUTSIDE,
  snapshotCopies = NO_COPIES,
): OpenWorld {
  return (signal) => ({
    cluster: simulatedCluster(site, signal),
    artifacts: {
      fetch: ({ url }) => Promise.resolve({ path: url, sha256: '' }),
      newestPatch: (series) => Promise.resolve(`${series}.9`),
    },
    outside: outside(signal),
    snapshotCopies,
    rke: {
      release: (version) =>
        Promise.resolve({ version, images: { kubernetes: hyperkubeOf(versionIn(version)) } }),
    },
    host: ({ name }) => simulatedHost(site, site.departed.get(name) ?? site.machine(name), signal),
  });
}
