import type { OrderFlags } from '../flags.ts';
import { runOrder } from '../upgrades/order.ts';

export function run(node: string, id: string | undefined, flags: OrderFlags): Promise<number> {
  return runOrder({ verb: 'rollback', node }, id, flags, ({ status }) => {
    const role = status.nodes.find(({ name }) => name === node)?.role;
    return [
      `${node} will be drained, put back on its old kubelet and runtime, and proved.`,
      ...(role === 'control-plane' ? ['Its control plane and etcd stay as they are.'] : []),
      'The upgrade then halts for your decision.',
    ].join(' ');
  });
}
