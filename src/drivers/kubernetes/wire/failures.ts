/** Turns a failed request into a BelayError, whose kind says whether to wait, halt or ask a person. */
import { STATUS_CODES } from 'node:http';

import { z } from 'zod';

import { BelayError, type ErrorDetails, type ErrorKind, messageOf } from '../../../domain/errors.ts';
import { parseJson } from '../../../domain/json.ts';

export interface Answer {
  code: number;
  contentType: string;
  body: Buffer;
  /** Its Retry-After header. */
  retryAfter?: string;
}

/** What the server said. `reason` is set only if it was the Kubernetes API that said it. */
export interface Refusal {
  code: number;
  reason?: string;
  message: string;
  causes: string[];
}

export class RefusedError extends BelayError {
  constructor(
    operation: string,
    server: string,
    readonly refusal: Refusal,
  ) {
    const [kind, details] = classify(refusal.code, server);
    super(kind, `${operation}: the API answered ${refusal.code}: ${refusal.message}`, details);
  }
}

const MAX_MESSAGE_CHARS = 600;

// Node gives a failed verification only OpenSSL's code. These also cover the server refusing our certificate.
const TLS_REFUSAL = /CERT|^UNABLE_TO_|^INVALID_(CA|PURPOSE)$|^PATH_LENGTH_|^HOSTNAME_MISMATCH$|UNKNOWN_CA/;

// The API server's own words for the verdict of a webhook, and of an admission policy.
const DENIAL = /^admission webhook "[^"]*" denied the request|ValidatingAdmissionPolicy '.*denied request/;

const statusSchema = z.object({
  kind: z.literal('Status'),
  reason: z.string().default(''),
  message: z.string().default(''),
  details: z
    .object({
      causes: z.array(z.object({ reason: z.string().default(''), message: z.string().default('') })),
    })
    .catch({ causes: [] }),
});

export function refusalOf(error: unknown): Refusal | undefined {
  return error instanceof RefusedError ? error.refusal : undefined;
}

/** A load balancer's 404 page does not count: only the API knows that an object is gone. */
export function isNotFound(error: unknown): boolean {
  return refusalOf(error)?.reason === 'NotFound';
}

/** Whether admission refused the request. The API server is healthy then, whatever code the webhook chose. */
export function isDenial({ reason, message }: Refusal): boolean {
  return reason !== undefined && DENIAL.test(message);
}

/** Someone else wrote first. */
export function isConflict(error: unknown): boolean {
  return refusalOf(error)?.code === 409;
}

export async function unlessMissing<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (isNotFound(error)) return undefined;
    throw error;
  }
}

/** `secret` is redacted from the answer, since a proxy may echo the request. */
export function readRefusal({ code, contentType, body }: Answer, secret: string | undefined): Refusal {
  const tidy = (text: string): string =>
    oneLine(secret ? text.replaceAll(secret, '[redacted]') : text) || (STATUS_CODES[code] ?? 'no message');

  const status = statusSchema.safeParse(parseJson(body.toString())).data;
  if (!status) {
    const [firstLine = ''] = contentType.startsWith('text/plain') ? body.toString().split('\n', 1) : [];
    return { code, message: tidy(firstLine), causes: [] };
  }
  const { causes } = status.details;
  const more = causes.map(({ message }) => message).filter((message) => !status.message.includes(message));
  return {
    code,
    reason: status.reason,
    message: tidy([status.message, ...more].join(' ')),
    causes: causes.map(({ reason }) => reason),
  };
}

export function connectionFailure(operation: string, server: string, error: unknown): BelayError {
  if (error instanceof BelayError)
    return new BelayError(error.kind, `${operation}: ${error.message}`, error.details);
  const { code = '' } = error as NodeJS.ErrnoException;
  // A name with several addresses fails with a code and no message.
  const cause = oneLine(messageOf(error)) || code;
  if (!TLS_REFUSAL.test(code)) return unreachable(operation, server, cause);
  return new BelayError('denied', `${operation}: TLS with ${server} failed: ${cause}`, {
    id: 'api-denied',
    remedy: "Check the kubeconfig's server, certificate authority and client certificate, and the clock.",
  });
}

export function unreachable(operation: string, server: string, cause: string): BelayError {
  return new BelayError('unreachable', `${operation}: no answer from ${server}: ${cause}`, outage(server));
}

export function oneLine(text: string): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
  return line.length > MAX_MESSAGE_CHARS ? `${line.slice(0, MAX_MESSAGE_CHARS)}…` : line;
}

function classify(code: number, server: string): [ErrorKind, ErrorDetails] {
  if (code === 429) {
    const remedy = 'The API server is throttling requests. Try again when it is less busy.';
    return ['unreachable', { id: 'api-unreachable', remedy }];
  }
  if (code >= 500 || code === 408) return ['unreachable', outage(server)];
  if (code === 401 || code === 403) {
    const remedy =
      code === 401
        ? 'Renew the credentials in the kubeconfig.'
        : "Use a cluster administrator's kubeconfig. An API server that has just started refuses even that, briefly.";
    return ['denied', { id: 'api-denied', remedy }];
  }
  return [
    'blocked',
    { remedy: `Remove the cause that it names, and check that ${server} is the right API.` },
  ];
}

function outage(server: string): ErrorDetails {
  const remedy = `Check that the API server is running, and that this machine can reach ${server}.`;
  return { id: 'api-unreachable', remedy };
}
