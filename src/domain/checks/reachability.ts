import { BelayError } from '../errors.ts';
import type { ClusterState } from '../facts/cluster-state.ts';
import type { MachineIds } from '../facts/machine-ids.ts';
import type { Finding } from '../findings/finding.ts';

export function checkReachability({ nodes, unpaired }: ClusterState): Finding[] {
  const ofNodes = nodes.flatMap((node): Finding[] => {
    const error = node.error ?? (node.host && wrongMachine(node.address, node, node.host.facts));
    if (!error) return [];
    const { id = 'node-unreadable', remedy = 'log in to the node and look', seen = [] } = error.details;
    return [
      { id, severity: 'blocker', node: node.name, message: [error.message, ...seen].join(': '), remedy },
    ];
  });
  return [...ofNodes, ...unpaired];
}

export function wrongMachine(address: string, node: MachineIds, host: MachineIds): BelayError | undefined {
  if (!host.machineId || !node.machineId || host.machineId === node.machineId) return undefined;
  const message = `${address} answers with machine id ${host.machineId}, but the Node has ${node.machineId}`;
  return new BelayError('blocked', message, {
    id: 'wrong-machine',
    remedy:
      "check that the kubeconfig is this cluster's, and check this node's address in the inventory or ssh_config",
  });
}
