import { withoutPrivateKeys } from '../evidence.ts';
import { Entries } from './reading/entries.ts';
import { ansibleHostAfter } from './reading/origin.ts';
import { plainText } from './reading/plain-text.ts';
import { sightingsIn } from './sightings.ts';
import { Tally } from './tally.ts';
import { Trouble } from './trouble.ts';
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
  private readonly tally = new Tally();
  private readonly trouble = new Trouble();
  private ansibleHost: string | undefined;
  private isQuotation: boolean | undefined;

  push(text: string): void {
    this.entries.push(text);
  }

  end(): LogReport {
    this.entries.end();
    const findings = diagnosesOf(this.tally, this.isQuotation ?? false);
    const telling = findings.length === 0 ? this.trouble.lines() : [];
    return { findings, telling, truncated: this.tally.overflowed };
  }

  private read(entry: string, repeated?: string): void {
    const { tally } = this;
    const text = withoutPrivateKeys(plainText(entry));
    this.isQuotation = this.isQuotation === undefined && text.length <= LONGEST_QUOTATION;
    this.ansibleHost = ansibleHostAfter(text, this.ansibleHost);
    this.trouble.notice(text);

    const sightings = sightingsIn(text, tally.isOpen);
    if (repeated && sightings.length > 0) {
      // These come again with the next part, and whole.
      const early = sightingsIn(withoutPrivateKeys(plainText(repeated)), tally.isOpen).length;
      sightings.length = Math.max(0, sightings.length - early);
    }
    for (const sighting of sightings) tally.add({ ...sighting, node: sighting.node ?? this.ansibleHost });
  }
}
