import { answerOf, type FirstFailure } from './first-failure/answer.ts';
import { TOOLS } from './first-failure/components.ts';
import { FailureFinder } from './first-failure/finder.ts';
import { matchesIn } from './matches.ts';
import { OpenFailures } from './open-failures.ts';
import { Entries } from './reading/entries.ts';
import { plainText } from './reading/plain-text.ts';
import { ansibleHostAfter } from './reading/source-host.ts';
import { withoutPrivateKeys } from './redaction.ts';
import { diagnosesOf, type Diagnosis } from './verdict.ts';

export interface LogReport {
  /** Most specific first. */
  findings: Diagnosis[];
  /** The root failure, unless a finding names it or the log is healthy. */
  firstFailure?: FirstFailure;
  /** If there is no finding: the first failure's line, and those of its consequences. */
  telling: string[];
  /** Whether the log had too many distinct failures to track, so that findings may be missing. */
  truncated: boolean;
}

/** Input of one entry up to this length is a pasted error, and is diagnosed even if its rule needs repeats. */
const LONGEST_QUOTATION = 600;

/** Reads a log of any length, in pieces that may be cut anywhere. */
export class LogReader {
  private readonly entries = new Entries((entry, repeated) => this.read(entry, repeated));
  private readonly openFailures = new OpenFailures();
  private readonly finder = new FailureFinder();
  private ansibleHost: string | undefined;
  private isQuotation: boolean | undefined;

  push(text: string): void {
    this.entries.push(text);
  }

  end(): LogReport {
    this.entries.end();
    const findings = diagnosesOf(this.openFailures, this.isQuotation ?? false);
    const firstFailure = this.firstFailureBeside(findings);
    const telling =
      firstFailure && findings.length === 0 ? [firstFailure.line, ...firstFailure.consequences] : [];
    const truncated = this.openFailures.overflowed || this.finder.overflowed;
    return { findings, ...(firstFailure && { firstFailure }), telling, truncated };
  }

  /** Beside a blocker, only an exit for another cause is worth telling. A known failure may be its consequence. */
  private firstFailureBeside(findings: Diagnosis[]): FirstFailure | undefined {
    const [root, ...others] = this.finder.standing();
    if (!root) return undefined;
    const rules = matchesIn(root.firstText, () => false).map(({ rule }) => rule.id);
    if (findings.some(({ id }) => rules.includes(id))) return undefined;
    const hasBlocker = findings.some(({ severity }) => severity === 'blocker');
    const isOwnExit = root.weight === 'exit' && root.hasCause && !TOOLS.includes(root.writer.component ?? '');
    if (hasBlocker && (!isOwnExit || rules.length > 0)) return undefined;
    return answerOf(root, others);
  }

  private read(entry: string, repeated?: string): void {
    const { openFailures } = this;
    const text = withoutPrivateKeys(plainText(entry));
    this.isQuotation = this.isQuotation === undefined && text.length <= LONGEST_QUOTATION;
    this.ansibleHost = ansibleHostAfter(text, this.ansibleHost);
    this.finder.read(entry, text, this.ansibleHost);

    const matches = matchesIn(text, openFailures.isOpen);
    if (repeated && matches.length > 0) {
      // Drop the matches in the overlap: the entry's next part repeats them in full.
      const early = matchesIn(withoutPrivateKeys(plainText(repeated)), openFailures.isOpen).length;
      matches.length = Math.max(0, matches.length - early);
    }
    for (const match of matches) openFailures.add({ ...match, node: match.node ?? this.ansibleHost });
  }
}
