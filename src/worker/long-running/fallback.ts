// A worker to which an API gives no answer cannot tell a cluster that is down, and waits for this very upgrade,
// from one that is out of its reach. So it serves that cluster only while no worker does that has seen it.
import type { ClusterIdentity } from '../../domain/facts/cluster.ts';
import { WORKER_IDENTITY } from '../cluster-worker.ts';
import type { TemporalLink } from '../link.ts';
import { briefly } from '../temporal/connection.ts';
import { recentPollers } from '../temporal/lookups.ts';

const MARK = '/stand-in';
/** Time for a worker that reaches the cluster to notice the upgrade and begin to poll. */
const HEAD_START_MS = 10_000;

export const FALLBACK_IDENTITY = WORKER_IDENTITY + MARK;

export async function fallbackProblem(
  { client, endpoint }: TemporalLink,
  cluster: ClusterIdentity,
  waitedMs: number,
): Promise<string | undefined> {
  // All of its workers are on this machine.
  if (endpoint.embedded) return undefined;
  const silence = 'its API gives no answer here';
  if (waitedMs < HEAD_START_MS) return silence;
  // While the service is away, a stand-in goes on with the step that it has.
  const pollers = await briefly(client, () => recentPollers(client, cluster)).catch(() => []);
  const rival = pollers.find((identity) => identity !== WORKER_IDENTITY && !identity.endsWith(MARK));
  return rival && `${silence}, and ${rival} serves it`;
}
