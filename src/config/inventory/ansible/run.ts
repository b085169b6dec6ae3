/** Runs a program that may print credentials. No message quotes its output or its error output. */
import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';

import { formatDuration } from '../../../domain/format.ts';
import { MIB } from '../../../files/read.ts';

export interface Run {
  folder: string;
  /** Several runs may share it. */
  deadline: AbortSignal;
  timeoutMs: number;
  maxMiB: number;
  env?: NodeJS.ProcessEnv;
  /** Runs the program in its own session, so that it cannot prompt and its children are killed with it. */
  detached?: boolean;
}

export interface Outcome {
  stdout: string;
  stderr: string;
  /** Completes a sentence that starts with the program's name. */
  failure?: string;
  /** The program, or its interpreter, is not there. */
  isMissing?: boolean;
}

export function runQuietly(program: string, words: string[], run: Run): Promise<Outcome> {
  const { folder, deadline, maxMiB, env, detached } = run;
  const cwd = existsSync(folder) ? folder : undefined;
  const child = spawn(program, words, { cwd, env, detached, stdio: ['ignore', 'pipe', 'pipe'] });
  const printed = { stdout: [] as Buffer[], stderr: [] as Buffer[] };

  return new Promise((resolve) => {
    const end = (failure?: string, isMissing?: boolean): void => {
      deadline.removeEventListener('abort', giveUp);
      const [stdout = '', stderr = ''] = Object.values(printed).map((chunks) =>
        Buffer.concat(chunks).toString(),
      );
      resolve({ stdout, stderr, failure, isMissing });
    };
    const stop = (failure: string): void => {
      child.stdout.destroy();
      child.stderr.destroy();
      if (child.pid !== undefined) kill(detached ? -child.pid : child.pid);
      end(failure);
    };
    const giveUp = (): void => stop(`gave no answer in ${formatDuration(run.timeoutMs)}`);

    let bytes = 0;
    for (const stream of ['stdout', 'stderr'] as const) {
      child[stream].on('data', (chunk: Buffer) => {
        bytes += chunk.length;
        if (bytes > maxMiB * MIB) stop(`printed more than ${maxMiB} MiB`);
        else printed[stream].push(chunk);
      });
    }
    child.on('error', ({ code = 'unknown error' }: NodeJS.ErrnoException) =>
      end(`could not run (${code})`, code === 'ENOENT'),
    );
    child.on('close', (status, signal) => {
      if (status === 0) end();
      else end(status === null ? `died of ${signal ?? 'a signal'}` : `exited with status ${status}`);
    });
    if (deadline.aborted) giveUp();
    else deadline.addEventListener('abort', giveUp);
  });
}

function kill(pid: number): void {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // The process has already exited.
  }
}
