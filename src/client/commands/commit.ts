import type { OperatorCommandFlags } from '../flags.ts';
import { describeHold, runOperatorCommand } from '../upgrades/send-command.ts';

export function run(id: string | undefined, flags: OperatorCommandFlags): Promise<number> {
  return runOperatorCommand(
    { verb: 'commit' },
    id,
    flags,
    (view) => `The soak is over. ${describeHold(view) ?? `The ${view.header.purpose} goes on.`}`,
  );
}
