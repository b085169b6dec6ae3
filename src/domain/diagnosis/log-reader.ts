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
  /** With no finding: the most telling lines, if any speak of trouble. */
  telling: string[];
  /** Whether there was too much to keep track of, so that findings may be missing. */
  truncated: boolean;
}

/** Whoever pastes one entry and no more is asking what it means, however rare it was in its log. */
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
      // These come again with the next part, and whole.
      const early = matchesIn(withoutPrivateKeys(plainText(repeated)), openFailures.isOpen).length;
      matches.length = Math.max(0, matches.length - early);
    }
    for (const match of matches) openFailures.add({ ...match, node: match.node ?? this.ansibleHost });
  }
}
