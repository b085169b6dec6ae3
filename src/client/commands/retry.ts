import type { OrderFlags } from '../flags.ts';
import { describeHold, runOrder } from '../upgrades/order.ts';

export function run(node: string, id: string | undefined, flags: OrderFlags): Promise<number> {
  return runOrder(
    { verb: 'retry', node },
    id,
    flags,
    (view) => `${node} will be staged and visited again. ${describeHold(view) ?? 'The upgrade goes on.'}`,
  );
}
