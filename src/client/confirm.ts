import { createInterface } from 'node:readline';

/** Anything but yes is no, Ctrl-C and Ctrl-D included. */
export function confirm(question: string): Promise<boolean> {
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  return new Promise((resolve) => {
    let answer: string | undefined;
    lines.on('close', () => {
      if (answer === undefined) process.stderr.write('\n');
      resolve(/^y(es)?$/i.test(answer?.trim() ?? ''));
    });
    process.stderr.write('\n');
    lines.question(`${question} [y/N] `, (typed) => {
      answer = typed;
      lines.close();
    });
  });
}
