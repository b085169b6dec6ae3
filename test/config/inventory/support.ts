import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { readInventory } from '../../../src/config/inventory/index.ts';
import type { BelayError } from '../../../src/domain/errors.ts';

/** One text is the file `hosts`. */
export type Files = string | Record<string, string>;

/** Writes files into a folder that lasts for this test, and gives the path of `entry` in it. */
export function written(files: Files, entry = 'hosts', mode = 0o644): string {
  const folder = mkdtempSync(join(tmpdir(), 'belay-inventory-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries(typeof files === 'string' ? { hosts: files } : files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text, { mode });
  }
  return join(folder, entry);
}

export const read = (files: Files, entry?: string) => readInventory(written(files, entry));
export const hostsOf = async (files: Files, entry?: string) => (await read(files, entry)).hosts;
export const namesOf = async (files: Files, entry?: string) =>
  (await hostsOf(files, entry)).map(({ name }) => name);

/** The message and remedy of a refusal. Every fixture's secret is `hunter2`, which none may show. */
export async function refusalOf(reading: Promise<unknown>): Promise<string> {
  const error = (await reading.then(
    () => expect.unreachable('it was accepted'),
    (thrown: unknown) => thrown,
  )) as BelayError;
  expect(error).toMatchObject({ kind: 'bad-input' });
  const words = `${error.message}\n${error.details.remedy}`;
  expect(words).not.toContain('hunter2');
  return words;
}

export function belayInventory(...words: string[]) {
  return spawnSync(process.execPath, ['dist/client/main.js', 'inventory', ...words], { encoding: 'utf8' });
}

/** The ways in which editors change a file but not its meaning. */
export const VARIANTS: Record<string, (text: string) => string> = {
  'as it is': (text) => text,
  'with CRLF': (text) => text.replaceAll('\n', '\r\n'),
  'with a BOM': (text) => `\ufeff${text}`,
  'with trailing spaces': (text) => text.replace(/$/gm, '  '),
  'with tabs between words': (text) => text.replace(/(?<=\S) +(?=\w+=)|(?<=:) +/g, '\t'),
  'indented with tabs': (text) => text.replace(/^(?: {2})+/gm, (indent) => '\t'.repeat(indent.length / 2)),
};
