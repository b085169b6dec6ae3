import { listSome } from '../../domain/words.ts';
import type { OrderFlags } from '../flags.ts';
import { runOrder } from '../upgrades/order.ts';

export function run(id: string | undefined, flags: OrderFlags): Promise<number> {
  return runOrder({ verb: 'pause' }, id, flags, ({ status }) => {
    const active = status.nodes.filter(({ state }) => state === 'active').map(({ name }) => name);
    const now = active.length > 0 ? `Pausing: ${listSome(active)} will finish.` : 'Paused.';
    return `${now} No new node starts until belay resume.`;
  });
}
