import { listSome } from '../../domain/format.ts';
import type { OperatorCommandFlags } from '../flags.ts';
import { describeHold, runOperatorCommand } from '../upgrades/send-command.ts';

export function run(list: string, id: string | undefined, flags: OperatorCommandFlags): Promise<number> {
  const workloads = list.split(',');
  const command = { verb: 'accept-loss', workloads } as const;
  const accepted = `Drains may now delete the emptyDir data of ${listSome(workloads)}.`;
  return runOperatorCommand(command, id, flags, (view) =>
    [accepted, describeHold(view) ?? []].flat().join(' '),
  );
}
