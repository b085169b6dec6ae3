/** Dynamic inventories. */

import { isExecutableFile, readAtMost } from '../../../files/read.ts';
import { type Run, runQuietly } from '../../../files/run.ts';
import { abortAfter } from '../../../files/timeout.ts';
import { refuse } from '../flaw.ts';
import { LIMITS } from '../limits.ts';
import { parseJsonObject } from '../parse.ts';
import { Tree } from '../tree.ts';
import { hostNamesIn } from './listing.ts';

/** In hex: `#!`, ELF, and Mach-O both thin and universal. */
const MAGIC = /^(?:2321|7f454c46|cffaedfe|cafebabe)/;

/** Checks the magic bytes as well as the mode, since every file on a Windows share is executable. */
export function isProgram(path: string): boolean {
  try {
    return isExecutableFile(path) && MAGIC.test(readAtMost(path, 4).toString('hex'));
  } catch {
    return false;
  }
}

/** Gives the program's listing, complete with its hosts' variables. */
export async function runProgram(
  path: string,
  timeoutMs: number = LIMITS.programTimeoutMs,
  folder = process.cwd(),
): Promise<Tree> {
  const run = { deadline: abortAfter(timeoutMs), timeoutMs, folder, maxMiB: LIMITS.sizeMiB };
  const listing = await ask(path, ['--list'], run);
  const tree = new Tree(listing, (keys) => `${path} --list: ${keys.map(String).join('.')}`);
  if (!tree.at('_meta').at('hostvars').isEmpty) return tree;

  // The older protocol: one more run for each host.
  const answers = new Map<string, unknown>();
  for (const name of hostNamesIn(tree)) answers.set(name, await ask(path, ['--host', name], run));
  listing._meta = { hostvars: Object.fromEntries(answers) };
  return tree;
}

async function ask(path: string, words: string[], run: Run): Promise<Record<string, unknown>> {
  const where = [path, ...words].join(' ');
  const remedy = 'Run that command yourself to see what it says. Its saved output works as an inventory too.';
  const { stdout, failure, isMissing } = await runQuietly(path, words, run);
  if (isMissing) {
    refuse(() => where, 'could not run: its first line names a missing interpreter, or ends in CRLF', remedy);
  }
  if (failure) refuse(() => where, failure, remedy);
  return parseJsonObject(stdout.trim(), where) ?? refuse(() => where, 'printed no JSON object', remedy);
}
