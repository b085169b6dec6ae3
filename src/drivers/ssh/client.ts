/** What belay needs of an SSH client. It has two: the library ssh2, and the system's ssh. */
import { constants } from 'node:os';
import type { Duplex, Readable } from 'node:stream';
import { BelayError } from '../../domain/errors.ts';
import type { Endpoint } from '../shell.ts';

/** Makes one login. */
export interface Client {
  /** The client opens its own connection, and is given no stream. */
  dialsItself?: boolean;
  /** A security key serves one login at a time. */
  usesSecurityKey?: boolean;
  /** Reports any failure, then or later, to `link.lose`, and stops when `link.lost` fires. */
  logIn(stream: Duplex | undefined, link: LinkState): Promise<Channels>;
  /** What an unfinished login waits for, if that is known. */
  awaited?(): string | undefined;
}

export interface LinkState {
  lost: AbortSignal;
  lose(error: BelayError): void;
}

/** A channel that sshd refuses gives an error with RFC 4254's code as its `reason`. */
export interface Channels {
  exec(line: string): Promise<Program>;
  connect(endpoint: Endpoint): Promise<Channel>;
}

export interface Channel extends Duplex {
  close(): void;
}

export interface Program {
  /** Its standard input and output. */
  channel: Channel;
  stderr: Readable;
  /** Settles when the channel has closed. Undefined if sshd sent no exit status. */
  exitCode: Promise<number | undefined>;
}

/** Why a login failed, where another try may do better. */
export type RetryReason =
  /** sshd took none of the keys. */
  | 'refused'
  /** sshd took a key, and wants a second step. */
  | 'second step'
  | 'host key'
  /** The client did not start, or has no algorithm in common with sshd. */
  | 'client unfit';

export class LoginFailure extends BelayError {
  constructor(
    readonly retryReason: RetryReason,
    { kind, message, details }: BelayError,
  ) {
    super(kind, message, details);
  }
}

export function hasRetryReason(error: unknown, ...reasons: RetryReason[]): error is LoginFailure {
  return error instanceof LoginFailure && reasons.includes(error.retryReason);
}

/** Death by a signal, such as `SIGKILL`, is reported as a shell would: 128 plus its number. */
export function exitCodeForSignal(name: string): number {
  const numbers: Partial<Record<string, number>> = constants.signals;
  return 128 + (numbers[name] ?? 0);
}
