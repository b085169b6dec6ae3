// A ticket in a link logs one browser in to the Web UI. Links end up in logs and process lists, so a ticket works once,
// and only for the accounts that it names.
import { createHmac, randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { isSameSecret } from './same-secret.ts';

export const TICKET_PARAMETER = 'ticket';

const LIFETIME_MS = 3_600_000;
const SIGNATURE_BYTES = 16;
const LOGIN_UID = '/proc/self/loginuid';
const NO_LOGIN = '4294967295';

/** `loginKey` is the login's private key, in PEM form. */
export function newTicket(loginKey: string): string {
  const parts = [Date.now().toString(36), randomBytes(3).toString('base64url'), ...ownAccounts()];
  return signed(loginKey, parts.join('.'));
}

/** Includes the login account: after sudo or su, the browser or the SSH tunnel still belongs to that account. */
function ownAccounts(): Set<string> {
  const loginUid = existsSync(LOGIN_UID) ? readFileSync(LOGIN_UID, 'utf8') : undefined;
  const uids = [String(process.geteuid?.()), process.env.SUDO_UID, loginUid];
  return new Set(uids.filter((uid): uid is string => /^\d+$/.test(uid ?? '') && uid !== NO_LOGIN));
}

function signed(loginKey: string, text: string): string {
  const signature = createHmac('sha256', loginKey).update(text).digest().subarray(0, SIGNATURE_BYTES);
  return `${text}.${signature.toString('base64url')}`;
}

export class Tickets {
  /** Used tickets are not remembered across a restart, so tickets issued before this time are refused. */
  readonly #startedAtMs = Date.now();
  readonly #used = new Set<string>();

  constructor(private readonly loginKey: string) {}

  redeem(ticket: string, bearer: () => number | 'any' | undefined): boolean {
    const text = ticket.slice(0, ticket.lastIndexOf('.'));
    const issuedAtMs = parseInt(text, 36);
    const isFresh = issuedAtMs >= Math.max(this.#startedAtMs, Date.now() - LIFETIME_MS);
    if (!isFresh || !isSameSecret(ticket, signed(this.loginKey, text)) || this.#used.has(ticket))
      return false;
    const account = bearer();
    if (account !== 'any' && account !== 0 && !text.split('.').slice(2).includes(String(account)))
      return false;
    this.#used.add(ticket);
    return true;
  }
}
