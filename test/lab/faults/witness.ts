// What the five failures need in order to show: a pod to happen to, and a journal to be read in.
import type { Lab } from '../lab.ts';
import type { LabNode } from '../node.ts';
import { waitFor } from '../wait.ts';

/** Creates a BestEffort pod in "default" that is bound to the node, and returns its name for kubectl. */
export function createWitness(lab: Lab, node: LabNode): Promise<string> {
  const pod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { generateName: 'witness-', labels: { app: 'witness' } },
    spec: { nodeName: node.name, containers: [{ name: 'witness', image: lab.pauseImage }] },
  };
  return lab.kubectl('create', '--filename=-', '--output=name', { stdin: JSON.stringify(pod) });
}

/** Takes the steps, then waits until the node's journal has a line that matches and is no older than they are. */
export async function untilLogged(node: LabNode, line: RegExp, steps: () => Promise<unknown>): Promise<void> {
  const since = (Date.now() / 1000).toFixed(3);
  await steps();
  const isLogged = async () => line.test(await node.run(`journalctl --output=cat --since=@${since}`));
  await waitFor(`${node.name} to log ${line}`, isLogged, node.patience);
}
