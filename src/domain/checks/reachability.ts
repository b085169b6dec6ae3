import type { Finding } from '../plan.ts';
import type { Survey } from '../survey.ts';

export function checkReachability({ nodes, unpaired }: Survey): Finding[] {
  const ofNodes = nodes.flatMap(({ name, address, machineId, host, error }): Finding[] => {
    if (error) {
      const { id = 'node-unreadable', remedy = 'log in to the node and look', seen = [] } = error.details;
      return [{ id, severity: 'blocker', node: name, message: [error.message, ...seen].join(': '), remedy }];
    }
    if (!host?.facts.machineId || !machineId || host.facts.machineId === machineId) return [];
    return [
      {
        id: 'wrong-machine',
        severity: 'blocker',
        node: name,
        message: `${address} answers with machine id ${host.facts.machineId}, but the Node has ${machineId}`,
        remedy:
          "check that the kubeconfig is this cluster's, and that the address, or a Host of its name in ssh_config, leads to this node",
      },
    ];
  });
  return [...ofNodes, ...unpaired];
}
