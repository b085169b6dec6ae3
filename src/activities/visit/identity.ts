import { wrongMachine } from '../../domain/checks/reachability.ts';
import type { Drivers } from '../../domain/drivers/index.ts';
import { BelayError } from '../../domain/errors.ts';
import type { NodeRef } from '../../domain/facts/cluster.ts';
import { OPERATIONS } from '../../domain/operations/index.ts';
import type { NodeTask, UpgradeTask } from '../../domain/visit/visit.ts';

/** Each Temporal worker resolves the node's address again, and the inventory, ssh_config or DNS may have changed. */
export async function confirmMachine(drivers: Drivers, node: NodeRef): Promise<void> {
  const [listed, facts] = await Promise.all([
    drivers.cluster.nodes.get(node.name),
    drivers.host(node).facts(),
  ]);
  const mismatch = wrongMachine(node.address, listed, facts);
  if (mismatch) throw mismatch;
}

/** A worker node that was scaled away fails each step differently. This reports all such failures as `node-left`. */
export async function unlessGone<Result>(
  drivers: Drivers,
  { node, nodePlan }: UpgradeTask & Partial<NodeTask>,
  work: Promise<Result>,
): Promise<Result> {
  try {
    return await work;
  } catch (error) {
    const mayLeave =
      node &&
      nodePlan?.role === 'worker' &&
      !nodePlan.etcdLayout &&
      !OPERATIONS[nodePlan.operation].worksWithoutApi;
    if (!mayLeave || !(error instanceof BelayError) || error.kind === 'superseded') throw error;
    if (await drivers.cluster.nodes.exists(node.name).catch(() => true)) throw error;
    const answers = await drivers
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
