// Runs readers in a process with a small heap, where one that swells or never ends fails its test and no other.
import { type ChildProcess, fork } from 'node:child_process';
import { afterAll } from 'vitest';
import type { READERS } from './capped-main.ts';

const HEAP_MIB = 256;
/** Only ends a reader that would go on for many minutes. */
const KILL_AFTER_MS = 80_000;

export type Reader = keyof typeof READERS;

/** Gives a function that answers `accepted`, `refused: MESSAGE`, `threw: ERROR` or `died: SIGNAL`. */
export function cappedReaders(): (reader: Reader, path: string) => Promise<string> {
  let child: ChildProcess | undefined;
  afterAll(() => void child?.kill('SIGKILL'));

  return (reader, path) => {
    const running = (child ??= fork(new URL('capped-main.ts', import.meta.url), {
      execArgv: ['--import', 'tsx', `--max-old-space-size=${HEAP_MIB}`],
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    }));
    const timer = setTimeout(() => running.kill('SIGKILL'), KILL_AFTER_MS);
    return new Promise<string>((resolve) => {
      running.removeAllListeners('exit').once('exit', (status, signal) => {
        child = undefined;
        resolve(`died: ${signal ?? status}`);
      });
      running.once('message', resolve).send([reader, path]);
    }).finally(() => clearTimeout(timer));
  };
}
