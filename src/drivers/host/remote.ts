import { createReadStream } from 'node:fs';
import type { Duplex, Writable } from 'node:stream';
import { z } from 'zod';
import { BelayError, type ErrorKind } from '../../domain/errors.ts';
import { tellingLines } from '../../domain/evidence.ts';
import type { Endpoint, RunOptions, RunResult, Shell } from '../shell.ts';
import { quote } from '../ssh/quote.ts';
import { batched, type Send } from './batch.ts';
import { PROGRAM } from './program.ts';
import { text } from './shapes.ts';

/** The program comes on standard input, so sudo's log and the process list show only the function and its arguments. */
const RUN_PROGRAM = ['sh', '-euc', 'program=$(cat); eval "$program"; "$@"', 'belay'];
const IDLE_TIMEOUT_MS = 45_000;

const TRAITS = z.object({ runtime: text, supervisor: text });

export interface CallOptions {
  /** What it means if the function fails. By default, that we do not know. */
  failsAs?: ErrorKind;
  /** For the message, where the function's name would not do. */
  what?: string;
  idleTimeoutMs?: number;
  stdout?: Writable;
  /** The function's `INPUT`, for text that may hold a secret and so is no argument. */
  input?: string;
}

export interface RemoteOptions {
  /** Whether calls that are made together share a round trip, and so wait for the slowest. */
  batches?: boolean;
  /** A function, with its first arguments, through which every other is called. */
  prefix?: string[];
}

/** A function's `key=value` lines, by key. */
export type Fields = Record<string, string[] | undefined>;

/** Calls the shell functions of this folder on one node. */
export class Remote {
  private traits?: z.infer<typeof TRAITS>;
  private readonly sendTogether?: Send;

  constructor(
    private readonly shell: Shell,
    private readonly signal: AbortSignal,
    private readonly options: RemoteOptions = {},
  ) {
    const send: Send = (argv, idleTimeoutMs) =>
      shell.run([...RUN_PROGRAM, ...argv], { stdin: PROGRAM, idleTimeoutMs, signal });
    if (options.batches) this.sendTogether = batched(send);
  }

  within(prefix: string[]): Remote {
    return new Remote(this.shell, this.signal, { prefix });
  }

  async call(argv: [name: string, ...string[]], options: CallOptions = {}): Promise<RunResult> {
    const { what = argv[0], input, ...rest } = options;
    const words = [...(this.options.prefix ?? []), ...argv];
    if (this.sendTogether && input === undefined && !rest.stdout) {
      return checked(
        what,
        await this.sendTogether(words, rest.idleTimeoutMs ?? IDLE_TIMEOUT_MS),
        rest.failsAs,
      );
    }
    const stdin = input === undefined ? PROGRAM : programWith(input);
    return this.run(what, [...RUN_PROGRAM, ...words], { ...rest, stdin });
  }

  /** Calls a function, and checks what it printed. */
  async ask<Answer>(
    argv: [name: string, ...string[]],
    shape: z.ZodType<Answer>,
    options?: CallOptions,
  ): Promise<Answer> {
    const { stdout } = await this.call(argv, options);
    const answer = shape.safeParse(fieldsOf(stdout));
    if (answer.success) return answer.data;
    throw new BelayError('undecided', `cannot make sense of the node's answer to ${argv[0]}`, {
      seen: z.prettifyError(answer.error).split('\n'),
    });
  }

  async hasDocker(): Promise<boolean> {
    return (await this.askTraits()).runtime === 'docker';
  }

  async isRke(): Promise<boolean> {
    return (await this.askTraits()).supervisor === 'container';
  }

  /** Undefined where nothing listens there. */
  dial(endpoint: Endpoint, timeoutMs: number): Promise<Duplex | undefined> {
    return this.shell.dial(endpoint, timeoutMs, this.signal);
  }

  async upload(localPath: string, remotePath: string): Promise<void> {
    const stdin = createReadStream(localPath, { highWaterMark: 2 ** 20 });
    try {
      await this.run(`writing ${remotePath}`, ['sh', '-c', 'cat >"$1"', 'belay', remotePath], {
        stdin,
        failsAs: 'blocked',
      });
    } finally {
      stdin.destroy();
    }
  }

  /** For text that may hold a secret, and so is no argument. It gets the owner and mode of `like`, if that exists. */
  async write(remotePath: string, content: string, like = ''): Promise<void> {
    await this.run(`writing ${remotePath}`, [...RUN_PROGRAM, 'write_input', remotePath, like], {
      stdin: programWith(content),
      failsAs: 'blocked',
    });
  }

  private async askTraits(): Promise<z.infer<typeof TRAITS>> {
    return (this.traits ??= await this.ask(['traits'], TRAITS));
  }

  private async run(
    what: string,
    argv: string[],
    options: CallOptions & Pick<RunOptions, 'stdin'>,
  ): Promise<RunResult> {
    const { failsAs, idleTimeoutMs = IDLE_TIMEOUT_MS, ...streams } = options;
    return checked(
      what,
      await this.shell.run(argv, { ...streams, idleTimeoutMs, signal: this.signal }),
      failsAs,
    );
  }
}

function programWith(input: string): string {
  return `${PROGRAM}\nINPUT=${quote([input])}\n`;
}

function checked(what: string, result: RunResult, failsAs: ErrorKind = 'undecided'): RunResult {
  if (result.exitCode === 0) return result;
  const message = `${what.replaceAll('_', ' ')} failed on the node with status ${result.exitCode}`;
  throw new BelayError(failsAs, message, { seen: tellingLines(result.stderr.split('\n')) });
}

function fieldsOf(output: string): Fields {
  const fields = new Map<string, string[]>();
  for (const [, key = '', value = ''] of output.matchAll(/^([\w-]+)=(.*)$/gm)) {
    const values = fields.get(key) ?? [];
    values.push(value);
    fields.set(key, values);
  }
  return Object.fromEntries(fields);
}

export function seconds(ms: number): string {
  return String(Math.ceil(ms / 1000));
}
