import { createReadStream } from 'node:fs';
import type { Duplex, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { relevantLines } from '../../domain/diagnosis/evidence.ts';
import { BelayError, type ErrorKind } from '../../domain/errors.ts';
import type { Endpoint, RunResult, Shell } from '../shell.ts';
import { quote } from '../ssh/quote.ts';
import { batched, type Send } from './batch.ts';
import type { ShellCall } from './functions.ts';
import { NodeMemory } from './memory.ts';
import { programFor } from './program.ts';
import { flag, once, text } from './shapes.ts';

/** The program comes on standard input, so sudo's log and the process list show only the function and its arguments. */
const RUN_PROGRAM = ['sh', '-euc', 'PROGRAM=$(cat); eval "$PROGRAM"; "$@"', 'belay'];
/** Longer than any single timeout in look.sh. SSH keepalives detect a dead link much sooner. */
const IDLE_TIMEOUT_MS = 90_000;
const RETRY_AFTER_MS = 1000;
/** From `unknown` in look.sh, or from a shell that could start no process. */
const UNKNOWN = /(?:belay-unknown: |^belay: .*?(?=Cannot fork|can't fork|fork: ))(.*)/m;

const TRAITS = z.object({ runtime: text, supervisor: text, socket: text, hasCurl: flag });
const SLOWNESS = z.object({
  slowness: once(
    z
      .string()
      .regex(/^[1-4]$/)
      .transform(Number),
  ),
});

type Traits = z.infer<typeof TRAITS>;

interface CallOptions {
  /** The kind of error if the function fails. The default is `undecided`. */
  failsAs?: ErrorKind;
  /** Names the call in an error, in place of the function's name. */
  what?: string;
  idleTimeoutMs?: number;
  stdout?: Writable;
  /** Sent on standard input as the shell variable `INPUT`. Use it for secrets, which must not be arguments. */
  input?: string;
}

export interface RemoteOptions {
  /** Whether calls that are made together share a round trip, and so wait for each other. */
  batches?: boolean;
  /** Whether `askForKey` refuses. */
  keysStayOnNodes?: boolean;
  /** The words before each call, from `within`. */
  prefix?: string[];
}

interface RunOptions extends CallOptions {
  /** The words of the calls that a batch holds. */
  batchWords?: string[];
}

/** A function's `key=value` lines, by key. */
type Fields = Record<string, string[] | undefined>;

/** Calls shell functions on one node. */
export class Remote {
  readonly memory: NodeMemory;
  private traits?: Promise<Traits>;
  private measuring?: Promise<number>;
  private readonly sendTogether?: Send;

  constructor(
    private readonly shell: Shell,
    readonly signal: AbortSignal,
    private readonly options: RemoteOptions = {},
  ) {
    this.memory = NodeMemory.of(shell);
    if (options.batches)
      this.sendTogether = batched((argv, idleTimeoutMs, words) =>
        this.runProgram(argv, { idleTimeoutMs, batchWords: words }),
      );
  }

  /** Returns a Remote for the same node that passes every call to the shell function `wrapper`. */
  within(wrapper: ShellCall): Remote {
    const { keysStayOnNodes, prefix = [] } = this.options;
    return new Remote(this.shell, this.signal, { keysStayOnNodes, prefix: [...prefix, ...wrapper] });
  }

  async call(argv: ShellCall, options: CallOptions = {}): Promise<RunResult> {
    const { what = argv[0], failsAs, ...rest } = options;
    const words = [...(this.options.prefix ?? []), ...argv];
    const result =
      this.sendTogether && rest.input === undefined && !rest.stdout
        ? await this.sendTogether(words, rest.idleTimeoutMs ?? IDLE_TIMEOUT_MS)
        : await this.runProgram(words, rest);
    return checked(what, result, failsAs);
  }

  /** Calls a function, and checks what it printed. */
  async ask<Answer>(argv: ShellCall, shape: z.ZodType<Answer>, options?: CallOptions): Promise<Answer> {
    const askOnce = async (): Promise<Answer> => {
      const answer = shape.safeParse(fieldsOf((await this.call(argv, options)).stdout));
      if (answer.success) return answer.data;
      throw new BelayError('undecided', `cannot make sense of the node's answer to ${argv[0]}`, {
        seen: z.prettifyError(answer.error).split('\n'),
      });
    };
    // Retry once, since a process or a file may have disappeared while it was read.
    return askOnce().catch((error: unknown) => {
      if (error instanceof BelayError && error.kind === 'undecided') return askOnce();
      throw error;
    });
  }

  /** The only way by which a private key leaves a node. It is for a node that cannot use the key itself. */
  async askForKey<Answer>(argv: ShellCall, shape: z.ZodType<Answer>, refusal: BelayError): Promise<Answer> {
    if (this.options.keysStayOnNodes) throw refusal;
    return this.ask(argv, shape);
  }

  askTraits(): Promise<Traits> {
    return (this.traits ??= this.ask(['traits'], TRAITS).catch((error: unknown) => {
      this.traits = undefined;
      throw error;
    }));
  }

  async hasDocker(): Promise<boolean> {
    return (await this.askTraits()).runtime === 'docker';
  }

  /** The factor by which to lengthen this node's timeouts. Callers share one measurement, as several would skew it. */
  slowness(): Promise<number> {
    return (this.measuring ??= this.ask(['inspect_slowness'], SLOWNESS)
      .then(({ slowness }) => slowness)
      .finally(() => (this.measuring = undefined)));
  }

  /** Connects to a service on the node. Undefined if it does not accept the connection in time. */
  dial(endpoint: Endpoint, timeoutMs: number): Promise<Duplex | undefined> {
    return this.shell.dial(endpoint, timeoutMs, this.signal);
  }

  async upload(localPath: string, remotePath: string): Promise<void> {
    const stdin = createReadStream(localPath, { highWaterMark: 2 ** 20 });
    try {
      const options = { stdin, idleTimeoutMs: IDLE_TIMEOUT_MS, signal: this.signal };
      const result = await this.shell.run(['sh', '-c', 'cat >"$1"', 'belay', remotePath], options);
      checked(`writing ${remotePath}`, result, 'blocked');
    } finally {
      stdin.destroy();
    }
  }

  /** Sends the content on standard input, as it may be secret. The file gets the owner and mode of `like`, if any. */
  async write(remotePath: string, content: string, like = ''): Promise<void> {
    const result = await this.runProgram(['write_input', remotePath, like] satisfies ShellCall, {
      input: content,
    });
    checked(`writing ${remotePath}`, result, 'blocked');
  }

  /** If the shell reports `unknown`, its output is discarded and the call is made once more. */
  private async runProgram(words: string[], options: RunOptions, isLastTry = false): Promise<RunResult> {
    const { input, stdout, batchWords = [], idleTimeoutMs = IDLE_TIMEOUT_MS } = options;
    const { memory, signal } = this;
    const variables = Object.entries({ KNOWN_VERSIONS: memory.versions, INPUT: input }).flatMap(
      ([name, value]) => (value === undefined ? [] : `${name}=${quote([value])}\n`),
    );
    const stdin = `${programFor([...words, ...batchWords])}\n${variables.join('')}`;
    const result = await this.shell.run([...RUN_PROGRAM, ...words], { stdin, stdout, idleTimeoutMs, signal });
    const stderr = memory.takeVersions(result.stderr);
    const reason = UNKNOWN.exec(stderr)?.[1];
    if (reason === undefined) return { ...result, stderr };
    if (isLastTry || stdout) throw lookFailed(reason);
    await sleep(RETRY_AFTER_MS);
    return this.runProgram(words, options, true);
  }
}

/** The error for a failed look. A step retries it like an outage, and it never fails the node. */
export function lookFailed(reason: string): BelayError {
  return new BelayError('unreachable', `a look at the node failed: ${reason}`, {
    remedy: 'the node may still be healthy: check its load, then try again',
  });
}

export function lacksCurl(): BelayError {
  return new BelayError('blocked', 'the node lacks curl, and belay certs takes no private key from a node', {
    remedy: 'install curl on it',
  });
}

function checked(what: string, result: RunResult, failsAs: ErrorKind = 'undecided'): RunResult {
  if (result.exitCode === 0) return result;
  const message = `${what.replaceAll('_', ' ')} failed on the node with status ${result.exitCode}`;
  throw new BelayError(failsAs, message, { seen: relevantLines(result.stderr.split('\n')) });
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
