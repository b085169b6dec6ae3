// If the API server does not answer, a Temporal worker cannot tell a cluster that is down and needs this upgrade from
// one that it cannot reach. So it serves the cluster as a fallback, only while no worker that has reached it polls.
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
  // With the embedded server all workers are on this machine, so no other has a better route.
  if (endpoint.embedded) return undefined;
  const silence = 'its API gives no answer here';
  if (waitedMs < HEAD_START_MS) return silence;
  // If Temporal does not answer, assume no other worker, so a fallback worker continues its step.
  const pollers = await briefly(client, () => recentPollers(client, cluster)).catch(() => []);
  const rival = pollers.find((identity) => identity !== WORKER_IDENTITY && !identity.endsWith(MARK));
  return rival && `${silence}, and ${rival} serves it`;
}
