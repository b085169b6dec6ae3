import { randomUUID } from 'node:crypto';
import { BelayError } from '../../domain/errors.ts';
import type { RunResult } from '../shell.ts';
import { quote } from '../ssh/quote.ts';
import type { ShellCall } from './functions.ts';

interface Waiting {
  argv: string[];
  idleTimeoutMs: number;
  resolve: (result: RunResult) => void;
  reject: (error: unknown) => void;
}

export type Send = (argv: string[], idleTimeoutMs: number) => Promise<RunResult>;

/** `argv` holds the calls as quoted lines. `words` holds them unquoted, to choose which shell functions to send. */
type SendBatch = (argv: ShellCall, idleTimeoutMs: number, words: string[]) => Promise<RunResult>;

/** Sends the calls that are made in one turn of the event loop in one round trip. */
export function batched(send: SendBatch): Send {
  let waiting: Waiting[] = [];
  const flush = (): void => {
    const calls = waiting;
    waiting = [];
    sendAll(send, calls).catch((error: unknown) => calls.forEach(({ reject }) => reject(error)));
  };
  return (argv, idleTimeoutMs) =>
    new Promise((resolve, reject) => {
      if (waiting.push({ argv, idleTimeoutMs, resolve, reject }) === 1) setImmediate(flush);
    });
}

async function sendAll(send: SendBatch, calls: Waiting[]): Promise<void> {
  // The separator is random, so that no output contains it by chance.
  const mark = `<${randomUUID()}>`;
  const idleTimeoutMs = Math.max(...calls.map((call) => call.idleTimeoutMs));
  const whole = await send(
    ['run_batch', mark, ...calls.map(({ argv }) => quote(argv))],
    idleTimeoutMs,
    calls.flatMap(({ argv }) => argv),
  );
  const outputs = whole.stdout.split(`${mark}\n`).slice(0, -1);
  const errors = whole.stderr.split(`${mark}\n`);
  if (outputs.length !== 2 * calls.length) {
    const message = `the node answered ${Math.floor(outputs.length / 2)} of ${calls.length} calls`;
    throw new BelayError('undecided', message, { seen: errors.join('').trim().split('\n').slice(-3) });
  }
  for (const call of calls) {
    const [stdout = '', status] = outputs.splice(0, 2);
    call.resolve({ exitCode: Number(status), stdout, stderr: errors.shift() ?? '' });
  }
}
