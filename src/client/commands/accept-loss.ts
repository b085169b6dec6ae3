import { listSome } from '../../domain/words.ts';
import type { OrderFlags } from '../flags.ts';
import { describeHold, runOrder } from '../upgrades/order.ts';

export function run(list: string, id: string | undefined, flags: OrderFlags): Promise<number> {
  const workloads = list.split(',');
  const order = { verb: 'accept-loss', workloads } as const;
  const accepted = `Drains may now delete the emptyDir data of ${listSome(workloads)}.`;
  return runOrder(order, id, flags, (view) => [accepted, describeHold(view) ?? []].flat().join(' '));
}
