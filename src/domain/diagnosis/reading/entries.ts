import { beginsEntry } from './heads.ts';

const LONGEST_ENTRY = 32_768;
/** Longer than any sign, even one that is escaped and wrapped. */
const OVERLAP = 2048;
/** A CR at the very end may be half of a CRLF, and waits for the next text. */
const CARRIAGE_RETURN = /\r{1,2}\n|\r(?!\r?$)/g;

/**
 * Assembles chunks of text, cut anywhere, into log entries. To bound memory, it passes on a very long entry
 * in overlapping parts. `repeated` is the end of a part, with which the next part begins.
 */
export class Entries {
  private entry = '';
  private unfinishedLine = '';
  private midLine = false;

  constructor(private readonly take: (entry: string, repeated?: string) => void) {}

  push(text: string): void {
    for (let at = 0; at < text.length; at += LONGEST_ENTRY) this.split(text.slice(at, at + LONGEST_ENTRY));
  }

  end(): void {
    this.split('\n');
    this.begin('');
  }

  private split(text: string): void {
    const lines = (this.unfinishedLine + text).replace(CARRIAGE_RETURN, '\n').split('\n');
    this.unfinishedLine = lines.pop() ?? '';
    for (const line of lines) {
      this.add(line);
      this.midLine = false;
    }
    if (this.unfinishedLine.length < LONGEST_ENTRY) return;
    this.add(this.unfinishedLine);
    this.unfinishedLine = '';
    this.midLine = true;
  }

  private add(line: string): void {
    if (line === '') return;
    if (this.midLine) this.entry += line;
    else if (this.entry === '' || beginsEntry(line, this.entry)) this.begin(line);
    else this.entry += `\n${line}`;

    if (this.entry.length < LONGEST_ENTRY) return;
    const repeated = this.entry.slice(-OVERLAP);
    this.take(this.entry, repeated);
    this.entry = repeated;
  }

  private begin(line: string): void {
    if (this.entry !== '') this.take(this.entry);
    this.entry = line;
  }
}
