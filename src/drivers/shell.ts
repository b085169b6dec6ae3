import type { Duplex, Readable, Writable } from 'node:stream';

/** Runs programs on one machine, as root. */
export interface Shell {
  /**
   * Each argument reaches the program as it is. An exit status is returned, whatever it is. No status, as
   * when the link is cut or the time runs out, throws a BelayError of kind `unreachable`; a refused key,
   * host key or sudo throws one of kind `denied`.
   */
  run(argv: readonly string[], options: RunOptions): Promise<RunResult>;
  /** Connects to one of the machine's services. Undefined where that does not listen, or not in time. */
  dial(endpoint: Endpoint, timeoutMs: number, signal: AbortSignal): Promise<Duplex | undefined>;
}

export type Endpoint = { host: string; port: number } | { socket: string };

/** Makes TCP connections from one machine. It fails as a Shell does. */
export interface Tunnel {
  /** The signal ends the attempt, not the connection. */
  connect(host: string, port: number, signal: AbortSignal): Promise<Duplex>;
}

export interface RunOptions {
  signal: AbortSignal;
  /** The longest time with no byte sent or received, so that a large transfer may take as long as it needs. */
  idleTimeoutMs: number;
  stdin?: string | Readable;
  /** Receives standard output instead of the result's `stdout`, with no size limit. `run` does not end the stream. */
  stdout?: Writable;
}

export interface RunResult {
  exitCode: number;
  stdout: string;
  stderr: string;
}
