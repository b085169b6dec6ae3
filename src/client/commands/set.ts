import { count } from '../../domain/format.ts';
import type { OperatorCommandFlags } from '../flags.ts';
import { runOperatorCommand } from '../upgrades/send-command.ts';

export function run(
  _setting: string,
  maxUnavailable: number,
  id: string | undefined,
  flags: OperatorCommandFlags,
): Promise<number> {
  const consequence = `${count(maxUnavailable, 'node')} may be out at once from now on. Nodes that are out already finish.`;
  return runOperatorCommand({ verb: 'set', maxUnavailable }, id, flags, () => consequence);
}
