import { ErrorLines } from './error-lines.ts';
import { withoutPrivateKeys } from './evidence.ts';
import { matchesIn } from './matches.ts';
import { OpenFailures } from './open-failures.ts';
import { Entries } from './reading/entries.ts';
import { plainText } from './reading/plain-text.ts';
import { ansibleHostAfter } from './reading/source-host.ts';
import { diagnosesOf, type Diagnosis } from './verdict.ts';

export interface LogReport {
  /** Most specific first. */
  findings: Diagnosis[];
  /** If there is no finding: the most relevant lines that look like errors. */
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
  private readonly errorLines = new ErrorLines();
  private ansibleHost: string | undefined;
  private isQuotation: boolean | undefined;

  push(text: string): void {
    this.entries.push(text);
  }

  end(): LogReport {
    this.entries.end();
    const findings = diagnosesOf(this.openFailures, this.isQuotation ?? false);
    const telling = findings.length === 0 ? this.errorLines.lines() : [];
    return { findings, telling, truncated: this.openFailures.overflowed };
  }

  private read(entry: string, repeated?: string): void {
    const { openFailures } = this;
    const text = withoutPrivateKeys(plainText(entry));
    this.isQuotation = this.isQuotation === undefined && text.length <= LONGEST_QUOTATION;
    this.ansibleHost = ansibleHostAfter(text, this.ansibleHost);
    this.errorLines.notice(text);

    const matches = matchesIn(text, openFailures.isOpen);
    if (repeated && matches.length > 0) {
      // Drop the matches in the overlap: the entry's next part repeats them in full.
      const early = matchesIn(withoutPrivateKeys(plainText(repeated)), openFailures.isOpen).length;
      matches.length = Math.max(0, matches.length - early);
    }
    for (const match of matches) openFailures.add({ ...match, node: match.node ?? this.ansibleHost });
  }
}
