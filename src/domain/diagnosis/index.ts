import { LogReader } from './log-reader.ts';
import type { Explanation } from './rule.ts';
import { RULES_WITHOUT_LOG } from './rules/index.ts';
import type { Diagnosis } from './verdict.ts';

export { LogReader, type LogReport } from './log-reader.ts';
export { firstFailureIn, type FirstFailure } from './first-failure/index.ts';

export type FailureId = keyof typeof RULES_WITHOUT_LOG;

/** The known failures that these lines show as still unresolved, most specific first. */
export function diagnoseLines(lines: string[]): Diagnosis[] {
  const reader = new LogReader();
  for (const line of lines) reader.push(`${line}\n`);
  return reader.end().findings;
}

/** The cause and remedy of a failure that was found without a log. */
export function explain(id: FailureId, subject?: string): Explanation {
  return RULES_WITHOUT_LOG[id].explain(subject);
}
