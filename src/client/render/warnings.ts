import type { InputProblem } from '../../config/problems.ts';
import { dim, labelled, paragraph, toned, type Line } from './text.ts';

const MAX_WARNINGS = 10;

export function warningLines(warnings: InputProblem[], width: number): Line[] {
  const lines = warnings
    .slice(0, MAX_WARNINGS)
    .flatMap(({ where, cause, remedy }) => [
      ...paragraph([toned('warn', 'warning: ')], `${where}: ${cause}`, width),
      ...labelled('next', [remedy], width),
    ]);
  const unshown = warnings.length - MAX_WARNINGS;
  return unshown > 0 ? [...lines, [dim(`and ${unshown} more`)]] : lines;
}
