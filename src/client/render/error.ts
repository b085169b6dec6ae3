import { BelayError, messageOf } from '../../domain/errors.ts';
import { Screen } from './screen.ts';
import { dim, labelled, paragraph, toned, type Line } from './text.ts';

const LEAD = 'error: ';

export function printError(error: unknown): void {
  const screen = new Screen(process.stderr);
  screen.print(errorLines(error, screen.width));
}

export function errorLines(error: unknown, width: number): Line[] {
  const headline = messageOf(error)
    .split('\n')
    .flatMap((line, index) =>
      paragraph([index === 0 ? toned('bad', LEAD) : ' '.repeat(LEAD.length)], line, width),
    );
  if (error instanceof BelayError) {
    const { seen = [], remedy } = error.details;
    return [
      ...headline,
      ...labelled('seen', seen, width),
      ...labelled('next', remedy ? [remedy] : [], width),
    ];
  }
  // An unexpected error: print its stack for a bug report.
  const stack = error instanceof Error ? (error.stack ?? '') : '';
  const frames = stack.split('\n').filter((line) => /^\s+at /.test(line));
  return [...headline, ...frames.map((frame) => [dim(frame)])];
}
