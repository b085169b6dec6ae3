import { relevantLines } from './evidence.ts';
import { excerpt } from './reading/excerpt.ts';

/** Not `failed=0` in Ansible's recap, nor a setting such as `--fail-swap-on` or `ignore_errors`. */
const LOOKS_LIKE_ERROR =
  /\b(?:error|fail(?:ed|ure)|fatal|panic|refused|denied|timed out|E\d{4} \d)(?![a-z_-]|=0|"?[=:] ?(?:false|null|"?<nil>))/i;
const MOST_HELD = 64;
const WORDING_LENGTH = 120;
/** Times, counters and ids, which differ from one repeat to the next. */
const VARYING = /[\da-f]{4,}|\d+/g;

/** Keeps the latest log entries that look like errors, to show when no rule matches. */
export class ErrorLines {
  private readonly byWording = new Map<string, { text: string; at: number }>();

  notice(text: string): void {
    const at = text.search(LOOKS_LIKE_ERROR);
    if (at < 0) return;
    // Repeats count as one entry, so that a crash loop does not push out the line that began it.
    const wording = text
      .slice(at, at + 4 * WORDING_LENGTH)
      .replace(VARYING, '')
      .slice(0, WORDING_LENGTH);
    this.byWording.delete(wording);
    this.byWording.set(wording, { text, at });
    if (this.byWording.size <= MOST_HELD) return;
    const [oldest = ''] = this.byWording.keys();
    this.byWording.delete(oldest);
  }

  lines(): string[] {
    return relevantLines([...this.byWording.values()].map(({ text, at }) => excerpt(text, at, at + 1)));
  }
}
