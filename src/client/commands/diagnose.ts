import { LogReader } from '../../domain/diagnosis/index.ts';
import { EXIT } from '../exit.ts';
import type { OutputFlags } from '../flags.ts';
import { readLog } from '../log-input.ts';
import { diagnosisLines } from '../render/diagnosis.ts';
import { Output } from '../render/screen.ts';
import { dim } from '../render/text.ts';

export async function run(operand: string | undefined, flags: OutputFlags): Promise<number> {
  const output = new Output(flags);
  const file = operand === '-' ? undefined : operand;
  if (file === undefined && process.stdin.isTTY) output.progress.say(dim('Paste a log, then press Ctrl-D.'));

  const reader = new LogReader();
  for await (const text of readLog(file)) reader.push(text);
  const report = reader.end();

  output.result(report, diagnosisLines(report, output.screen.width));
  return report.findings.some(({ severity }) => severity === 'blocker') ? EXIT.blocked : EXIT.done;
}
