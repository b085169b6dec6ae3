import { wrongMachine } from '../domain/checks/reachability.ts';
import type { NodeRef, World } from '../domain/world.ts';

/** Every worker finds the way to a node afresh, from an inventory, ssh_config or DNS that may have changed. */
export async function confirmMachine(world: World, node: NodeRef): Promise<void> {
  const [listed, facts] = await Promise.all([world.cluster.nodes.get(node.name), world.host(node).facts()]);
  const mismatch = wrongMachine(node.address, listed, facts);
  if (mismatch) throw mismatch;
}
