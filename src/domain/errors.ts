import type { FindingId } from './findings/index.ts';

/** What kind of trouble an error is. The kind alone decides what happens next. */
export const ERROR_KINDS = [
  /** A fresh look showed that the node is unhealthy. belay rolls it back. */
  'node-failed',
  /** Something other than the node's health stands in the way: a budget, maxUnavailable, a download. */
  'blocked',
  /** No answer. belay waits, as this may be temporary and says nothing about the node's health. */
  'unreachable',
  /** A credential or host key was refused. belay waits here too: a just-started API server refuses everyone. */
  'denied',
  /** The result is unknown, as when a job is still running. belay rolls nothing back. */
  'undecided',
  /** Another upgrade, or a later round of this one, owns the cluster or the node. */
  'superseded',
  /** The user's flags or files are wrong. */
  'bad-input',
] as const;

export type ErrorKind = (typeof ERROR_KINDS)[number];

export interface ErrorDetails {
  /** The finding id under which a plan reports this error, or the id of the known failure behind it. */
  id?: FindingId;
  /** Why it happened, where a diagnosis says. */
  cause?: string;
  /** The path, slice or file that the diagnosis is about. */
  subject?: string;
  /** The most relevant lines of evidence. */
  seen?: string[];
  /** The node's programs, files and settings that differ from its backup. */
  changed?: string[];
  /** What a person can do about it. */
  remedy?: string;
}

/** Its message and details reach histories and logs, so they never hold a secret. */
export class BelayError extends Error {
  override readonly name = 'BelayError';

  constructor(
    readonly kind: ErrorKind,
    message: string,
    readonly details: ErrorDetails = {},
  ) {
    super(message);
  }
}

export function isErrorKind(value: unknown): value is ErrorKind {
  return ERROR_KINDS.includes(value as ErrorKind);
}

/** Whether the error means that belay could not read the state, rather than that it found a fault. */
export function isOutage(error: unknown): error is BelayError {
  return error instanceof BelayError && (error.kind === 'unreachable' || error.kind === 'denied');
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Returns a BelayError, to be reported as a finding. Rethrows any other error, which is a bug in belay. */
export function expected(error: unknown): BelayError {
  if (error instanceof BelayError) return error;
  throw error;
}

/** The result of a query that stores its failure. Use it only if some check reports that failure. */
export function unlessFailed<Data>(data: Data | BelayError | undefined): Data | undefined {
  return data instanceof BelayError ? undefined : data;
}
