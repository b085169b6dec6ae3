// Files as editors save them, and as slips damage them.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { BelayError } from '../../../src/domain/errors.ts';
import type { Dice } from './property.ts';

export const MIB = 2 ** 20;

export type Write = (name: string, content: string | Buffer, mode?: number) => string;

/** Gives a function that writes into a folder which lasts for this test, and returns the path. */
export function scratch(): Write {
  const folder = mkdtempSync(join(tmpdir(), 'belay-input-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return (name, content, mode = 0o600) => {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    // Writing over a file makes ext4 wait for the disk.
    rmSync(path, { force: true });
    writeFileSync(path, content, { mode });
    return path;
  };
}

export function isInstalled(program: string): boolean {
  return spawnSync('sh', ['-c', 'command -v "$1"', 'sh', program]).status === 0;
}

/** With any line ending, in UTF-8 with or without a byte order mark, or in UTF-16. */
export function saved(dice: Dice, text: string): Buffer {
  const ended = text.replaceAll('\n', dice.pick(['\n', '\r\n', '\r']));
  const utf16 = Buffer.from(`\ufeff${ended}`, 'utf16le');
  return dice.pick([Buffer.from(ended), Buffer.from(`\ufeff${ended}`), utf16, Buffer.from(utf16).swap16()]);
}

/** With blank lines, comments and trailing spaces. */
export function commented(dice: Dice, lines: string[], marks = '#'): string {
  const aside = () => dice.pick(['', '  ', `${dice.pick(marks)} it's "[a]: b=c`]);
  return lines
    .flatMap((line) => [...(dice.chance(0.2) ? [aside()] : []), line + dice.pick(['', '', ' '])])
    .join('\n');
}

const STRAYS = [
  ...`\n\n \t"'\\#[]{}:,=*&!%|>-?@\0\u00a0\u2028é`,
  ...['\n---\n', '<<: ', '&a ', '*a', '{{ x }}', '__proto__', 'null', '[]', '{}', '{toString: 1}'],
];

/** After a few slips: a piece lost, doubled, put in or typed over, or the end cut off. */
export function damaged(dice: Dice, text: string): string {
  return dice
    .list(1, 3, () => dice.int(0, 9))
    .reduce((whole, slip) => {
      const at = dice.int(0, whole.length);
      const [head, tail] = [whole.slice(0, at), whole.slice(at)];
      if (slip === 0) return head;
      if (slip < 3) return head + tail.slice(dice.int(1, 12));
      if (slip < 4) return head + tail.slice(0, dice.int(1, 40)) + tail;
      if (slip < 7) return head + dice.pick(STRAYS) + tail;
      return head + tail.replace(/(?<=[:=] ?)[^\s:=].*/, () => dice.pick(STRAYS));
    }, text);
}

/** Undefined if the reading succeeds. A refusal must be belay's own, say what to do, and keep `hunter2` secret. */
export async function refusalIfAny(read: () => unknown): Promise<string | undefined> {
  try {
    await read();
    return undefined;
  } catch (error) {
    if (!(error instanceof BelayError)) throw error;
    expect(error.details.remedy).toBeTruthy();
    expect(JSON.stringify([error.message, error.details])).not.toContain('hunter2');
    return error.message;
  }
}
