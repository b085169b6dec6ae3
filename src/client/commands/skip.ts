import type { OrderFlags } from '../flags.ts';
import { describeHold, runOrder } from '../upgrades/order.ts';

export function run(node: string, id: string | undefined, flags: OrderFlags): Promise<number> {
  return runOrder({ verb: 'skip', node }, id, flags, (view) => {
    const outcome = view.status.nodes.find(({ name }) => name === node)?.outcome;
    const unproved = outcome?.result === 'failed' && outcome.left === 'unproved';
    const left = unproved
      ? 'It is unproved, so any cordon stays and it counts as out.'
      : 'It keeps its kubelet.';
    return `Skipped ${node}. ${left} ${describeHold(view) ?? 'The upgrade goes on, and will end as incomplete.'}`;
  });
}
