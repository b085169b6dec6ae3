// A ticket in a link lets one browser into the Web UI. Links end up in logs and process lists, so it works once.
import { createHmac, randomBytes } from 'node:crypto';
import { isSameSecret } from './same-secret.ts';

export const TICKET_PARAMETER = 'ticket';

const LIFETIME_MS = 3_600_000;
const SIGNATURE_BYTES = 16;

/** `loginKey` is the login's private key, in PEM form. */
export function newTicket(loginKey: string): string {
  return signed(loginKey, `${Date.now().toString(36)}.${randomBytes(3).toString('base64url')}`);
}

function signed(loginKey: string, text: string): string {
  const signature = createHmac('sha256', loginKey).update(text).digest().subarray(0, SIGNATURE_BYTES);
  return `${text}.${signature.toString('base64url')}`;
}

export class Tickets {
  /** Which tickets were used before this is not known, so none from before it counts. */
  readonly #startedAtMs = Date.now();
  readonly #used = new Set<string>();

  constructor(private readonly loginKey: string) {}

  redeem(ticket: string): boolean {
    const text = ticket.slice(0, ticket.lastIndexOf('.'));
    const issuedAtMs = parseInt(text, 36);
    const isFresh = issuedAtMs >= Math.max(this.#startedAtMs, Date.now() - LIFETIME_MS);
    if (!isFresh || !isSameSecret(ticket, signed(this.loginKey, text)) || this.#used.has(ticket))
      return false;
    this.#used.add(ticket);
    return true;
  }
}
