import { parseJson } from '../../json.ts';
import { withoutPrivateKeys } from '../redaction.ts';

import { plainText } from './plain-text.ts';

/** Output with no time stamp continues the entry above it, but a line that begins like this is not its wrapped rest. */
const OWN_LINE =
  /^[\s>]{0,20}(?:\[[A-Za-z][\w/ -]{1,40}\]|(?:panic|fatal error|error|Error|ERROR|E|containerd|dpkg): |error execution|To see the stack|Error from|Unable to|unable to|The connection|FAILED|flag provided|goroutine |(?:\* )?==> |Failed to |Warning |Normal |Name: |Active: |Process: |[●×#$] |\S{1,63} {2,80}\S{1,12} {2,20}(?:Warning|Normal) |\w{1,8} {2,20}(?:Warning|Normal) |\S{1,80}@\S{1,80}(?: \S{1,80})?[#$] )/;
/** The same, unless the line above ends with the journal's prefix. */
const OWN_RECORD =
  /^[\s>]{0,20}(?:[IWEF]\d{4} \d\d:|time="|(?:DEBU|INFO|WARN|ERRO|FATA)\[|\{"(?:level|ts)":)/;
const HEADING = /^\W{0,4}(?:==> .{1,400} <==|[$#] .{1,400})$/;
/** A shorter line with no time stamp has ended by itself. */
const NARROWEST_WRAP = 60;
/** One line of printable ASCII with no escape or colour code, which is its own plain text. */
const NEEDS_NO_READING = /^[ -Z\]-~]*$/;
const BREAK = /[\n\u2028]/;
const JSON_RECORD = /^\s{0,8}\{\s{0,8}"(?:_|log"|[A-Z]{4})/;
const ANSIBLE_FAILURE = /^\W{0,20}((?:fatal|failed): \[[^\]]{1,300}\])/;
const ANSIBLE_MESSAGE = /\bmsg(?:\u2028|: (?:[|>]-?\n)?)([^\n\u2028]{1,600})/;

/** The lines of an entry as their programs wrote them. `text` is the entry's plain text. */
export function linesOf(entry: string, text: string): string[] {
  const unpacked = unpackedRecord(entry);
  if (unpacked !== undefined) return withoutPrivateKeys(plainText(unpacked)).split(BREAK);
  const ansibleHead = ANSIBLE_FAILURE.exec(text)?.[1];
  if (ansibleHead) return ansibleLines(ansibleHead, text);
  if (!entry.includes('\n') || isHardWrapped(entry)) return text.split(BREAK);
  return partsOf(withoutPrivateKeys(entry)).flatMap((part) =>
    NEEDS_NO_READING.test(part) ? part : withoutPrivateKeys(plainText(part)).split(BREAK),
  );
}

/** To split such an entry could cut a secret in two, and neither half would be recognised. */
function isHardWrapped(entry: string): boolean {
  const [first = '', second = ''] = entry.split('\n', 2);
  return first.length === second.length && /\d\d:\d\d/.test(first) && !OWN_RECORD.test(second);
}

function partsOf(entry: string): string[] {
  const parts: string[] = [];
  for (const line of entry.split('\n')) {
    const above = parts.at(-1);
    if (above === undefined || standsAlone(line, above)) parts.push(line);
    else parts[parts.length - 1] = `${above}\n${line}`;
  }
  return parts;
}

function standsAlone(line: string, above: string): boolean {
  if (above.length < NARROWEST_WRAP && !/\d\d:\d\d/.test(above)) return true;
  return (
    OWN_LINE.test(line) || HEADING.test(above) || (OWN_RECORD.test(line) && !/\]: ?$/.test(above.slice(-3)))
  );
}

/** What the task printed, and then Ansible's own message, which is the order in which they happened. */
function ansibleLines(head: string, text: string): string[] {
  if (text.includes('...ignoring')) return [];
  const message = ANSIBLE_MESSAGE.exec(text)?.[1] ?? 'FAILED!';
  const printed = text.split(BREAK).filter((line, index) => index > 0 && !line.endsWith(message));
  // Ansible shows a program's errors above its output, where a success would seem to come after them.
  const output = Math.max(
    0,
    printed.findIndex((line) => /^stdout\b/.test(line)),
  );
  const inOrder = [...printed.slice(output), ...printed.slice(0, output)];
  return [...inOrder.map((line) => line.replace(/^std(?:err|out): /, '')), `${head}: ${message}`];
}

/** A record of `journalctl -o json` or `-o export` as a line of the short format, or the line in one of Docker's. */
function unpackedRecord(entry: string): string | undefined {
  const fields = entry.startsWith('__CURSOR=') ? exportedFields(entry) : jsonFields(entry);
  if (!fields) return undefined;
  const text = (name: string): string | undefined =>
    typeof fields[name] === 'string' ? fields[name] : undefined;
  const { MESSAGE: bytes } = fields;
  const message = Array.isArray(bytes)
    ? bytes.map((byte) => String.fromCharCode(Number(byte))).join('')
    : text('MESSAGE');
  if (message === undefined) return text('log');
  const microseconds = text('__REALTIME_TIMESTAMP') ?? '';
  const stamp = /^\d{16}$/.test(microseconds)
    ? `${new Date(Number(microseconds) / 1000).toISOString()} `
    : '';
  const program = text('SYSLOG_IDENTIFIER') ?? text('_COMM');
  if (program === undefined) return message;
  return `${stamp && `${stamp}${text('_HOSTNAME') ?? 'localhost'} `}${program}[${text('_PID') ?? '0'}]: ${message}`;
}

function exportedFields(entry: string): Record<string, unknown> {
  const fields = [...entry.matchAll(/^([A-Z_]{1,40})=(.*)$/gm)];
  return Object.fromEntries(fields.map(([, name = '', value]) => [name, value]));
}

function jsonFields(entry: string): Record<string, unknown> | undefined {
  if (!JSON_RECORD.test(entry)) return undefined;
  // A record that was cut or wrapped is read as plain text.
  return parseJson(entry) as Record<string, unknown> | undefined;
}
