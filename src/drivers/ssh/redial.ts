import { BelayError } from '../../domain/errors.ts';
import { abortable } from '../abortable.ts';

/** Keeps one connection: it is made when first needed, and again after any loss. */
export class Redial<Connection extends { isUsable: boolean }> {
  readonly #connect: () => Promise<Connection>;
  readonly #rememberRefusalMs: number;
  #connection: Connection | undefined;
  #connecting: Promise<Connection> | undefined;
  #refusal: { error: BelayError; untilMs: number } | undefined;

  constructor(connect: () => Promise<Connection>, rememberRefusalMs: number) {
    this.#connect = connect;
    this.#rememberRefusalMs = rememberRefusalMs;
  }

  async connection(signal: AbortSignal): Promise<Connection> {
    signal.throwIfAborted();
    if (this.#refusal && performance.now() < this.#refusal.untilMs) throw this.#refusal.error;
    if (this.#connection?.isUsable) return this.#connection;
    // All callers share the attempt and none passes its signal, so that one caller's abort does not fail the others.
    this.#connecting ??= this.notingRefusal(this.#connect())
      .then((connection) => (this.#connection = connection))
      .finally(() => (this.#connecting = undefined));
    return abortable(signal, this.#connecting);
  }

  async notingRefusal<T>(work: Promise<T>): Promise<T> {
    try {
      return await work;
    } catch (error) {
      if (error instanceof BelayError && error.kind === 'denied') {
        this.#refusal = { error, untilMs: performance.now() + this.#rememberRefusalMs };
      }
      throw error;
    }
  }
}
