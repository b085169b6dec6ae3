import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { BelayError, messageOf } from '../../domain/errors.ts';
import { abortable } from '../abortable.ts';
import type { RunOptions, RunResult } from '../shell.ts';
import type { Channel, Program } from './client.ts';
import { labelOf, unreachable } from './labels.ts';
import { commandLine, lastLines, launchRefused, type Privilege } from './launch.ts';
import type { Link } from './link.ts';
import { MarkedOutput } from './output.ts';

const INPUT_SLICE_BYTES = 64 * 1024;
const FIRST_REOPEN_DELAY_MS = 20;
const MAX_REOPEN_DELAY_MS = 1000;

export interface Command extends RunOptions {
  argv: readonly string[];
  privilege: Privilege;
  /** A command that runs the program on the machine itself, where the login is in a container. */
  through?: string[];
  maxCapturedBytes: number;
}

/** One run of one program, on one channel. */
export class Session {
  readonly #link: Link;
  readonly #command: Command;
  readonly #ending = new AbortController();
  #channel: Channel | undefined;
  #idleTimer: NodeJS.Timeout | undefined;
  #silence = 'sshd opened no session';

  constructor(link: Link, command: Command) {
    this.#link = link;
    this.#command = command;
  }

  async run(): Promise<RunResult> {
    const { signal, idleTimeoutMs } = this.#command;
    // A lost link fails the run even after an exit status, since sshd sends that ahead of the last output.
    const stopped = AbortSignal.any([signal, this.#link.lost, this.#ending.signal]);
    signal.throwIfAborted();
    this.#link.lost.throwIfAborted();

    this.#idleTimer = setTimeout(() => {
      this.#ending.abort(unreachable(this.#link.route, `${this.#silence} for ${idleTimeoutMs / 1000} s`));
    }, idleTimeoutMs);
    try {
      return await abortable(stopped, this.#converse(stopped));
    } finally {
      clearTimeout(this.#idleTimer);
      this.#idleTimer = undefined;
      this.#ending.abort();
      this.#channel?.close();
    }
  }

  async #converse(stopped: AbortSignal): Promise<RunResult> {
    const { argv, privilege, through, stdin, stdout: sink } = this.#command;
    const program = await this.#open(commandLine(argv, privilege, through), stopped);
    const { channel } = program;
    this.#silence = `${this.#program} was silent`;
    this.#idleTimer?.refresh();

    const { route } = this.#link;
    const sudo = typeof privilege === 'object' ? privilege.dialogueOn(route, channel) : undefined;
    const output = new MarkedOutput();
    const errors = new MarkedOutput((printed) => sudo?.hear(printed));
    // Hold the input until the program starts, or sudo would read it as the password.
    const isInputOurs = sudo ? output.start : Promise.resolve();
    // Not awaited: a program may finish without reading all of its input.
    isInputOurs
      .then(() => this.#send(stdin ?? '', channel))
      .catch((error: unknown) => this.#ending.abort(error));
    const [exitCode, stdout, stderr] = await Promise.all([
      program.exitCode,
      this.#receive(channel, output, sink),
      this.#receive(program.stderr, errors),
    ]);

    if (exitCode === undefined) throw unreachable(route, `${this.#program} ended with no exit status`);
    sudo?.end({ programStarted: output.started, seen: lastLines(errors.preamble) });
    if (!output.started) throw launchRefused(route, privilege, `${output.preamble}\n${errors.preamble}`);
    return { exitCode, stdout, stderr };
  }

  /**
   * sshd refuses a channel when its MaxSessions is lower than ours, or it has yet to free the last one.
   * The command has not been sent by then, so asking again cannot run it twice.
   */
  async #open(line: string, stopped: AbortSignal): Promise<Program> {
    for (let delayMs = FIRST_REOPEN_DELAY_MS; ; delayMs = Math.min(2 * delayMs, MAX_REOPEN_DELAY_MS)) {
      try {
        return await this.#exec(line);
      } catch (error) {
        const channelRefused = typeof (error as { reason?: unknown }).reason === 'number';
        if (!channelRefused) throw unreachable(this.#link.route, messageOf(error));
      }
      await sleep(delayMs, undefined, { signal: stopped });
    }
  }

  async #exec(line: string): Promise<Program> {
    const program = await this.#link.open((channels) => channels.exec(line));
    this.#channel = program.channel;
    if (this.#ending.signal.aborted) program.channel.close();
    this.#ending.signal.throwIfAborted();
    return program;
  }

  async #send(input: string | Readable, channel: Channel): Promise<void> {
    const chunks: Iterable<string> | AsyncIterable<string | Buffer> =
      typeof input === 'string' ? [input] : input;
    for await (const chunk of chunks) {
      const bytes = typeof chunk === 'string' ? Buffer.from(chunk) : chunk;
      // In slices, so that one large chunk on a slow link is not taken for silence.
      for (let at = 0; at < bytes.length; at += INPUT_SLICE_BYTES) {
        const refusal = await write(channel, bytes.subarray(at, at + INPUT_SLICE_BYTES));
        if (refusal) return;
        this.#idleTimer?.refresh();
      }
    }
    channel.end();
  }

  /** Hands what the program prints to the sink, or with no sink returns it. */
  async #receive(source: Readable, output: MarkedOutput, sink?: Writable): Promise<string> {
    const captured: Buffer[] = [];
    let capturedBytes = 0;
    // Destroying the stream at its end would close the channel ahead of the exit status.
    for await (const chunk of source.iterator({ destroyOnReturn: false })) {
      this.#ending.signal.throwIfAborted();
      this.#idleTimer?.refresh();
      const bytes = output.programPart(chunk as Buffer);
      if (bytes.length === 0) continue;
      if (sink) {
        const refusal = await write(sink, bytes);
        if (refusal) throw sink.errored ?? refusal;
      } else {
        capturedBytes += bytes.length;
        if (capturedBytes > this.#command.maxCapturedBytes) throw this.#tooMuchOutput();
        captured.push(bytes);
      }
    }
    return Buffer.concat(captured).toString();
  }

  #tooMuchOutput(): BelayError {
    const limitMiB = this.#command.maxCapturedBytes / 2 ** 20;
    return new BelayError(
      'undecided',
      `the output of ${this.#program} on ${labelOf(this.#link.route)} passed the limit of ${limitMiB} MiB`,
      { id: 'ssh-output-too-large', remedy: `find out on the node why ${this.#program} prints so much` },
    );
  }

  /** Arguments stay out of messages: they may hold a secret. */
  get #program(): string {
    return this.#command.argv[0] ?? 'the command';
  }
}

/** Waiting for each write is the back-pressure. */
function write(stream: Writable, bytes: Buffer): Promise<Error | null | undefined> {
  return new Promise((resolve) => stream.write(bytes, resolve));
}
