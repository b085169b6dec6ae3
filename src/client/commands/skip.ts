import type { OperatorCommandFlags } from '../flags.ts';
import { describeHold, runOperatorCommand } from '../upgrades/send-command.ts';

export function run(node: string, id: string | undefined, flags: OperatorCommandFlags): Promise<number> {
  return runOperatorCommand({ verb: 'skip', node }, id, flags, (view) => {
    const { purpose } = view.header;
    const outcome = view.status.nodes.find(({ name }) => name === node)?.outcome;
    const unproved = outcome?.result === 'failed' && outcome.left === 'unproved';
    const left = unproved
      ? 'It is unproved, so any cordon stays and it counts as unavailable.'
      : 'It stays as it is.';
    return `Skipped ${node}. ${left} ${describeHold(view) ?? `The ${purpose} goes on, and will end as incomplete.`}`;
  });
}
