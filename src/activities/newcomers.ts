import { admit, newestOf, type Welcome } from '../domain/newcomers.ts';
import { isChosen } from '../domain/pools.ts';
import { isPlainlyFinished } from '../domain/survey.ts';
import type { UpgradeTask } from '../domain/visit.ts';
import type { Attempt } from './attempt.ts';
import { planUpgrade } from './operations/upgrade/plan.ts';

/** Plans for the nodes that are younger than `sinceMs`, with every check of a plan. Given an `excuse`, only names them. */
export async function findNewcomers(
  attempt: Attempt,
  { spec }: UpgradeTask,
  sinceMs: number,
  excuse: string | null,
): Promise<Welcome> {
  const nodes = await attempt.world.cluster.nodes.list();
  const joined = nodes.filter(
    (node) => (node.createdAtMs ?? 0) > sinceMs && node.os === 'linux' && !isPlainlyFinished(node, spec),
  );
  const none = { profiles: [], phases: [], left: [], newestNodeAtMs: newestOf(nodes) };
  if (joined.length === 0) return none;
  if (excuse !== null) {
    const old = joined.filter((node) => isChosen(spec.limit ?? [], node) && node.kubeletVersion !== spec.to);
    return { ...none, left: old.map(({ name }) => ({ name, reason: excuse })) };
  }

  const only = joined.map(({ name }) => name);
  const report = await planUpgrade(attempt.world, spec, {
    takeOver: true,
    only,
    onProgress: (line) => attempt.note(`planning for nodes that have joined: ${line}`),
  });
  return { ...none, ...admit(report, only) };
}
