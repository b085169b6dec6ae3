import type { OperatorCommandFlags } from '../flags.ts';
import { describeHold, runOperatorCommand } from '../upgrades/send-command.ts';

export function run(node: string, id: string | undefined, flags: OperatorCommandFlags): Promise<number> {
  return runOperatorCommand({ verb: 'approve', node }, id, flags, (view) =>
    `${node} is approved. ${describeHold(view) ?? ''}`.trim(),
  );
}
