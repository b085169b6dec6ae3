/** Dynamic inventories. What one prints is never quoted, on either stream: it deals in credentials. */
import { execFile, type ExecFileException } from 'node:child_process';
import { accessSync, constants, existsSync, statSync } from 'node:fs';

import { formatDuration } from '../../../domain/words.ts';
import { badInput } from '../../problems.ts';
import { MIB, readAtMost } from '../../text-file.ts';
import { refuse } from '../flaw.ts';
import { LIMITS } from '../limits.ts';
import { parseJson } from '../parse.ts';
import { Tree } from '../tree.ts';
import { hostNamesIn } from './listing.ts';

/** In hex: `#!`, ELF, and Mach-O both thin and universal. */
const MAGIC = /^(?:2321|7f454c46|cffaedfe|cafebabe)/;

/** The mode is not enough: every file on a Windows share is executable. */
export function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile() && MAGIC.test(readAtMost(path, 4).toString('hex'));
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
  const run = { signal: AbortSignal.timeout(timeoutMs), timeoutMs, folder };
  const listing = await ask(path, ['--list'], run);
  const tree = new Tree(listing, (keys) => `${path} --list: ${keys.map(String).join('.')}`);
  if (!tree.at('_meta').at('hostvars').isEmpty) return tree;

  // The older protocol: one more run for each host.
  const answers = new Map<string, unknown>();
  for (const name of hostNamesIn(tree)) answers.set(name, await ask(path, ['--host', name], run));
  listing._meta = { hostvars: Object.fromEntries(answers) };
  return tree;
}

interface Run {
  folder: string;
  signal: AbortSignal;
  timeoutMs: number;
}

async function ask(
  path: string,
  words: string[],
  { folder, ...deadline }: Run,
): Promise<Record<string, unknown>> {
  const where = [path, ...words].join(' ');
  const remedy = 'Run that command yourself to see what it says. Its saved output works as an inventory too.';
  const output = await new Promise<string>((resolve, reject) => {
    const child = execFile(
      path,
      words,
      {
        cwd: existsSync(folder) ? folder : undefined,
        maxBuffer: LIMITS.sizeMiB * MIB,
        killSignal: 'SIGKILL',
      },
      (error, stdout) => {
        deadline.signal.removeEventListener('abort', giveUp);
        if (error) fail(causeOf(error));
        else resolve(stdout);
      },
    );
    const fail = (cause: string): void => reject(badInput([{ where, cause, remedy }]));
    // Not execFile's own signal, which kills with a SIGTERM that the program may ignore.
    const giveUp = (): void => {
      child.kill('SIGKILL');
      fail(`gave no answer in ${formatDuration(deadline.timeoutMs)}`);
    };
    deadline.signal.addEventListener('abort', giveUp);
    // Nobody is there to answer a prompt.
    child.stdin?.end();
  });
  return parseJson(output.trim(), where) ?? refuse(() => where, 'printed no JSON object', remedy);
}

function causeOf({ code, signal }: ExecFileException): string {
  if (code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') return `printed more than ${LIMITS.sizeMiB} MiB`;
  if (code === 'ENOENT') return 'could not run: its first line names a missing interpreter, or ends in CRLF';
  if (typeof code === 'string') return `could not run (${code})`;
  return typeof code === 'number' ? `exited with status ${code}` : `died of ${signal ?? 'a signal'}`;
}
