import pLimit, { type LimitFunction } from 'p-limit';
import { BelayError } from '../../domain/errors.ts';
import type { RunOptions, RunResult, Shell } from '../shell.ts';
import { abortable } from './abortable.ts';
import type { Connection } from './connection.ts';
import type { SshLimits } from './limits.ts';

const ignore = (): void => undefined;

/** Runs programs on one node, over a connection that it makes when first needed and again after any loss. */
export class NodeShell implements Shell {
  readonly #connect: () => Promise<Connection>;
  readonly #limits: SshLimits;
  readonly #sessions: LimitFunction;
  #connection: Connection | undefined;
  #connecting: Promise<Connection> | undefined;
  #refusal: { error: BelayError; untilMs: number } | undefined;

  constructor(connect: () => Promise<Connection>, limits: SshLimits) {
    this.#connect = connect;
    this.#limits = limits;
    this.#sessions = pLimit(limits.maxSessions);
  }

  async run(argv: readonly string[], options: RunOptions): Promise<RunResult> {
    const stdin = typeof options.stdin === 'object' ? options.stdin : undefined;
    // A stream may fail while we connect, with nobody listening yet. The session finds out when it uses it.
    stdin?.on('error', ignore);
    options.stdout?.off('error', ignore).on('error', ignore);
    // Callers share one signal among many runs, and Node warns of a leak at its eleventh listener.
    const signal = AbortSignal.any([options.signal]);
    try {
      return await abortable(
        signal,
        this.#sessions(() => this.#runNow(argv, { ...options, signal })),
      );
    } finally {
      stdin?.destroy();
    }
  }

  async #runNow(argv: readonly string[], options: RunOptions): Promise<RunResult> {
    options.signal.throwIfAborted();
    if (this.#refusal && performance.now() < this.#refusal.untilMs) throw this.#refusal.error;
    const connection = this.#connection?.takesRuns
      ? this.#connection
      : await abortable(options.signal, this.#reconnect());
    return this.#notingRefusal(connection.run(argv, options));
  }

  /** The attempt belongs to no one run, so that one caller's abort does not fail the others. */
  #reconnect(): Promise<Connection> {
    this.#connecting ??= this.#notingRefusal(this.#connect())
      .then((connection) => (this.#connection = connection))
      .finally(() => (this.#connecting = undefined));
    return this.#connecting;
  }

  async #notingRefusal<T>(work: Promise<T>): Promise<T> {
    try {
      return await work;
    } catch (error) {
      if (error instanceof BelayError && error.kind === 'denied') {
        this.#refusal = { error, untilMs: performance.now() + this.#limits.rememberRefusalMs };
      }
      throw error;
    }
  }
}
