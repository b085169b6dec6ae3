import { wrongMachine } from '../domain/checks/reachability.ts';
import { BelayError } from '../domain/errors.ts';
import type { NodeTask, UpgradeTask } from '../domain/visit.ts';
import type { World } from '../domain/world.ts';
import type { NodeRef } from '../domain/cluster.ts';

/** Every worker finds the way to a node afresh, from an inventory, ssh_config or DNS that may have changed. */
export async function confirmMachine(world: World, node: NodeRef): Promise<void> {
  const [listed, facts] = await Promise.all([world.cluster.nodes.get(node.name), world.host(node).facts()]);
  const mismatch = wrongMachine(node.address, listed, facts);
  if (mismatch) throw mismatch;
}

/** A worker that was scaled away fails every step in some way of its own. This names the one cause. */
export async function unlessGone<Result>(
  world: World,
  { node, profile }: UpgradeTask & Partial<NodeTask>,
  work: Promise<Result>,
): Promise<Result> {
  try {
    return await work;
  } catch (error) {
    const mayLeave = node && profile?.role === 'worker' && !profile.etcdLayout && !profile.restore;
    if (!mayLeave || !(error instanceof BelayError) || error.kind === 'superseded') throw error;
    if (await world.cluster.nodes.exists(node.name).catch(() => true)) throw error;
    const answers = await world
      .host(node)
      .facts()
      .then(
        () => true,
        () => false,
      );
    const cause = answers ? 'its Node was deleted, though its machine still answers' : undefined;
    throw new BelayError('blocked', `${node.name} has left the cluster`, { id: 'node-left', cause });
  }
}
