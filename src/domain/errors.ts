import type { FindingId } from './findings/index.ts';

/** What kind of trouble an error is. The kind alone decides what happens next. */
export const ERROR_KINDS = [
  /** A fresh look showed that the node is not well. It is put back. */
  'node-failed',
  /** Something other than the node's health stands in the way: a budget, maxUnavailable, a download. */
  'blocked',
  /** No answer. It may pass, so it is waited for; it says nothing about the node. */
  'unreachable',
  /** A credential or host key was refused. Waited for too: an API server that has just started refuses all. */
  'denied',
  /** There is no verdict, as when a change is still running. Nothing is put back. */
  'undecided',
  /** Another upgrade, or a later round of this one, owns the cluster or the node. */
  'superseded',
  /** The user's flags or files are wrong. */
  'bad-input',
] as const;

export type ErrorKind = (typeof ERROR_KINDS)[number];

export interface ErrorDetails {
  /** The id under which a plan reports this error, or of the known failure that it is. */
  id?: FindingId;
  /** Why it happened, where a diagnosis says. */
  cause?: string;
  /** The path, slice or file that the diagnosis is about. */
  subject?: string;
  /** The most telling lines of evidence. */
  seen?: string[];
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

/** Whether the error means that we could not look, rather than that we looked and found fault. */
export function isOutage(error: unknown): error is BelayError {
  return error instanceof BelayError && (error.kind === 'unreachable' || error.kind === 'denied');
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** For a failure that is a finding. Any other error is a fault of belay's, and is thrown on. */
export function expected(error: unknown): BelayError {
  if (error instanceof BelayError) return error;
  throw error;
}
