import { execFileSync, spawnSync } from 'node:child_process';
import { dirname } from 'node:path';
import { describe, expect, it } from 'vitest';
import { pasteable } from '../../src/domain/pasteable.ts';
import { batched } from '../../src/drivers/host/batch.ts';
import { programFor } from '../../src/drivers/host/program.ts';
import { commandLine, START_MARK } from '../../src/drivers/ssh/launch.ts';
import { quote } from '../../src/drivers/ssh/quote.ts';
import { isInstalled, scratch } from './support/files.ts';
import { type Dice, forAll } from './support/property.ts';

const PIECES = [
  ...`ab1 \t\n\r'"\\$\`!#%&()*,-./:;<=>?@[]^{|}~+é😀\x01\x7f`,
  '$a',
  '\\n',
  '\\c',
  '{a,b}',
  'a=',
];
const PRINT_WORDS = ['printf', '%s\\0'];

const wordsOf = (dice: Dice, most = 60) => dice.list(1, most, () => dice.text(PIECES, 0, dice.pick([2, 8])));
const printed = (words: string[]) => words.map((word) => `${word}\0`).join('');

/** The folder is the shell's home too, and holds a file for a wildcard to match. */
function shellInScratch(shell: string): (line: string) => string {
  const cwd = dirname(scratch()('a', ''));
  const env = { PATH: process.env.PATH, HOME: cwd, LANG: 'C.UTF-8' };
  return (line) => execFileSync(shell, ['-c', line], { cwd, env, encoding: 'utf8', stdio: 'pipe' });
}

describe('shell quoting', () => {
  it.for(['sh', 'bash', 'zsh', 'fish', 'tcsh'])(
    'brings any words through the login shell %s',
    async (shell, { skip }) => {
      skip(!isInstalled(shell));
      const run = shellInScratch(shell);
      await forAll(5, wordsOf, (words, dice) => {
        // Words with a line break go another way.
        const sent = dice.chance() ? words : words.map((word) => word.replaceAll('\n', ''));
        expect(run(commandLine([...PRINT_WORDS, ...sent], 'login'))).toBe(`${START_MARK}${printed(sent)}`);
      });
    },
  );

  it('holds through several shells', async () => {
    const run = shellInScratch('sh');
    await forAll(15, wordsOf, (words) => {
      const inner = quote(['sh', '-c', quote([...PRINT_WORDS, ...words])]);
      expect(run(quote(['sh', '-c', inner]))).toBe(printed(words));
    });
  });

  it('holds in a remedy that is pasted', async () => {
    const run = shellInScratch('sh');
    await forAll(15, wordsOf, (words) => {
      expect(run([...PRINT_WORDS, ...words].map(pasteable).join(' '))).toBe(printed(words));
    });
  });

  it('refuses a line that Linux would, and none shorter', () => {
    const room = 128 * 1024 - commandLine([':', 'a'], 'login').length;
    expect(shellInScratch('sh')(commandLine(['true', 'a'.repeat(room - 3)], 'login'))).toBe(`${START_MARK}`);
    expect(() => commandLine(['true', 'a'.repeat(room - 2)], 'login')).toThrow('under 128 KiB');
  });
});

describe('a batch of calls', () => {
  const answer = 'answer() { printf %s "$2"; printf %s "$3" >&2; return "$1"; }';
  const program = [programFor(['run_batch']), 'cache_node() { :; }', answer, '"$@"'].join('\n');
  const callsOf = (dice: Dice) =>
    dice.list(1, 4, () => ({
      exitCode: dice.pick([0, 1, 255]),
      stdout: dice.text([...PIECES, '\nstatus=7\n', 'stdout='], 0, 90),
      stderr: dice.text(PIECES, 0, 9),
    }));
  const sendAll = (calls: ReturnType<typeof callsOf>, kept = (output: string) => output) => {
    const send = batched(async (argv) => {
      const { status, stdout, stderr } = spawnSync('sh', ['-euc', program, 'sh', ...argv], {
        encoding: 'utf8',
      });
      return { exitCode: status, stdout: kept(stdout), stderr };
    });
    return Promise.all(calls.map((call) => send(['answer', ...Object.values(call).map(String)], 1)));
  };

  it('gives each its own status and output', () =>
    forAll(5, callsOf, async (calls) => expect(await sendAll(calls)).toEqual(calls)));

  it('takes no answer that is cut short', () =>
    forAll(5, callsOf, async (calls, dice) => {
      const cut = sendAll(calls, (output) => output.slice(0, -dice.int(1, 60)));
      await expect(cut).rejects.toThrow(`of ${calls.length} calls`);
    }));
});
