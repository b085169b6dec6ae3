import { beginsEntry } from './heads.ts';
import { unwrap } from './unwrap.ts';

/** Separates the log entries quoted inside one entry. No sign matches across it, unlike a line break. */
const BOUNDARY = '\u2028';

/** Any run of backslashes is one escape, since each program that quotes a line doubles them. */
const ESCAPE = /\\+(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(033|[^\\]))?/g;
const ESCAPED: Partial<Record<string, string>> = { n: '\n', r: '', t: ' ', e: '\x1b', '033': '\x1b' };
/** ANSI colour codes, also as rsyslog, `cat -v` and web pages print them. */
// eslint-disable-next-line no-control-regex -- the escape character is what it looks for
const COLOUR = /(?:\x1b|#033|\^\[|[␛\ufffd])\[[\d;?]{0,30}[A-Za-z]/g;
/** journalctl's JSON gives a message with control characters as a list of bytes. */
const MESSAGE_BYTES = /(?<="MESSAGE" ?: ?)\[([\d,\s]+)\]/;
const ANSIBLE_RESULT = /"(?:stdout|stderr|msg)(?:_lines)?": /;
const BETWEEN_STRINGS = /(?<!\\)"[,:] \[?"/g;

/** Restores an entry as its program wrote it, by removing line wrapping, escapes and colour codes. */
export function plainText(entry: string): string {
  let text = unwrap(entry, 'pasted').replace(MESSAGE_BYTES, (_, bytes: string) => `"${fromBytes(bytes)}"`);
  if (ANSIBLE_RESULT.test(text)) text = text.replace(BETWEEN_STRINGS, BOUNDARY);
  const quotesLines = text.includes('\\n');
  text = text.replace(ESCAPE, unescaped).replace(COLOUR, '').replaceAll('\u00a0', ' ');
  if (!quotesLines) return text;
  const quoted = text.split(BOUNDARY).flatMap(entriesIn);
  return quoted.map((inner) => unwrap(inner, 'quoted')).join(BOUNDARY);
}

function unescaped(_: string, unicode?: string, byte?: string, character = ''): string {
  const code = unicode ?? byte;
  return code ? String.fromCharCode(parseInt(code, 16)) : (ESCAPED[character] ?? character);
}

/** Signs are ASCII, so each byte can be read as one character without decoding UTF-8. */
function fromBytes(list: string): string {
  return list
    .split(',')
    .map((byte) => String.fromCharCode(Number(byte)))
    .join('');
}

function entriesIn(text: string): string[] {
  const entries: string[] = [];
  for (const line of text.split('\n')) {
    const above = entries.at(-1);
    if (above === undefined || beginsEntry(line, above)) entries.push(line);
    else entries[entries.length - 1] = `${above}\n${line}`;
  }
  return entries;
}
