import { Entries } from '../reading/entries.ts';
import { plainText } from '../reading/plain-text.ts';
import { withoutPrivateKeys } from '../redaction.ts';
import { answerOf, type FirstFailure } from './answer.ts';
import { FailureFinder } from './finder.ts';

export type { FirstFailure };

/** The component that failed first in these lines, and its decisive line. Undefined for a healthy log. */
export function firstFailureIn(lines: string[]): FirstFailure | undefined {
  const finder = new FailureFinder();
  const entries = new Entries((entry) => finder.read(entry, withoutPrivateKeys(plainText(entry))));
  for (const line of lines) entries.push(`${line}\n`);
  entries.end();
  const [root, ...others] = finder.standing();
  return root && answerOf(root, others);
}
