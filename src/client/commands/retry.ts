import type { OperatorCommandFlags } from '../flags.ts';
import { describeHold, runOperatorCommand } from '../upgrades/send-command.ts';

export function run(node: string, id: string | undefined, flags: OperatorCommandFlags): Promise<number> {
  return runOperatorCommand(
    { verb: 'retry', node },
    id,
    flags,
    (view) =>
      `${node} will be staged and visited again. ${describeHold(view) ?? `The ${view.header.purpose} goes on.`}`,
  );
}
