import { randomUUID } from 'node:crypto';
import { BelayError } from '../../domain/errors.ts';
import type { RunResult } from '../shell.ts';
import { quote } from '../ssh/quote.ts';

/** The calls share the node's processors, so on a busy node each slows the others. */
const MS_A_FURTHER_CALL = 5000;

interface Waiting {
  argv: string[];
  idleTimeoutMs: number;
  resolve: (result: RunResult) => void;
  reject: (error: unknown) => void;
}

export type Send = (argv: string[], idleTimeoutMs: number) => Promise<RunResult>;

/** Sends the calls that are made in one turn of the event loop in one round trip. */
export function batched(send: Send): Send {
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

async function sendAll(send: Send, calls: Waiting[]): Promise<void> {
  // The last line is printed first.
  const lines = calls.map(({ argv }) => quote(argv)).reverse();
  const slowestMs = Math.max(...calls.map((call) => call.idleTimeoutMs));
  // No output can hold it by chance.
  const mark = `<${randomUUID()}>`;
  const idleTimeoutMs = slowestMs + MS_A_FURTHER_CALL * (calls.length - 1);
  const whole = await send(['together', mark, ...lines], idleTimeoutMs);
  const parts = whole.stdout.split(mark).slice(0, -1);
  if (parts.length !== 3 * calls.length) {
    const message = `the node answered ${Math.floor(parts.length / 3)} of ${calls.length} calls`;
    throw new BelayError('undecided', message, { seen: whole.stderr.trim().split('\n').slice(-3) });
  }
  for (const call of calls) {
    const [stdout = '', stderr = '', status] = parts.splice(0, 3);
    call.resolve({ exitCode: Number(status), stdout, stderr });
  }
}
