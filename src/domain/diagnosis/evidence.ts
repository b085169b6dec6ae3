import { firstFailureIn } from './first-failure/index.ts';
import { asEvidence, linesWithoutPrivateKeys } from './redaction.ts';

export { asEvidence };

const MAX_LINES = 8;
const COMPARED_LENGTH = 70;
const LOOKS_LIKE_ERROR = /error|fail|fatal|panic|refus|denied|unknown flag|timed out|\bE\d{4} /i;

/**
 * The last lines that look like errors, or else the last lines. A line repeated by a crash loop counts once.
 * If the first failure's line is not among them, it comes first, since its consequences often push it out.
 */
export function relevantLines(log: string[]): string[] {
  const lines = linesWithoutPrivateKeys(log).filter((line) => line.trim() !== '');
  const errorLines = lines.filter((line) => LOOKS_LIKE_ERROR.test(line));
  const byWording = new Map<string, string>();
  for (const line of errorLines.length > 0 ? errorLines : lines) {
    const wording = line.replace(/\d+/g, '');
    byWording.delete(wording);
    byWording.set(wording, line);
  }
  const last = [...byWording.values()].slice(-MAX_LINES).map(asEvidence);
  const decisive = lines.length > last.length ? firstFailureIn(lines)?.line : undefined;
  if (decisive === undefined || last.some((line) => startOf(line) === startOf(decisive))) return last;
  return [decisive, ...last.slice(1 - MAX_LINES)];
}

/** Enough of a line to tell it from others, and little enough to be the same however the line was shortened. */
function startOf(line: string): string {
  return line.replace(/[\d\s\\]+/g, '').slice(0, COMPARED_LENGTH);
}

/** The lines that are not errors or warnings, without times and counters, so that a loop's repeats compare equal. */
export function signsOfProgress(log: string[]): string[] {
  const withoutNumbers = (line: string): string => line.replace(/([\da-f]{12,})|[\d.]+/g, '$1');
  return log.filter((line) => !LOOKS_LIKE_ERROR.test(line) && !/warn/i.test(line)).map(withoutNumbers);
}
