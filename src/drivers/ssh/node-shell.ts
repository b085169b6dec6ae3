import type { Duplex } from 'node:stream';
import pLimit, { type LimitFunction } from 'p-limit';
import { BelayError } from '../../domain/errors.ts';
import { abortAfter } from '../../files/timeout.ts';
import { abortable } from '../abortable.ts';
import type { Endpoint, RunOptions, RunResult, Shell, Tunnel } from '../shell.ts';
import type { Connection } from './connection.ts';
import { forward } from './forward.ts';
import type { SshLimits } from './limits.ts';
import { Redial } from './redial.ts';

const ignore = (): void => undefined;

/** Runs programs on one node and connects from it, all over one connection. */
export class NodeShell implements Shell, Tunnel {
  readonly #redial: Redial<Connection>;
  readonly #sessions: LimitFunction;

  constructor(connect: () => Promise<Connection>, limits: SshLimits) {
    this.#redial = new Redial(connect, limits.rememberRefusalMs);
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
        this.#sessions(async () => {
          const connection = await this.#redial.connection(signal);
          return this.#redial.notingRefusal(connection.run(argv, { ...options, signal }));
        }),
      );
    } finally {
      stdin?.destroy();
    }
  }

  async connect(host: string, port: number, signal: AbortSignal): Promise<Duplex> {
    return forward((await this.#redial.connection(signal)).link, { host, port }, signal);
  }

  async dial(endpoint: Endpoint, timeoutMs: number, signal: AbortSignal): Promise<Duplex | undefined> {
    const { link } = await this.#redial.connection(signal);
    try {
      return await forward(link, endpoint, AbortSignal.any([signal, abortAfter(timeoutMs)]));
    } catch (error) {
      if (signal.aborted || link.lost.aborted || (error instanceof BelayError && error.kind === 'denied'))
        throw error;
      return undefined;
    }
  }
}
