/** Readers for the values that belay takes from an inventory. No error quotes a value, which may be a password. */
import { Flaw, type Place } from './flaw.ts';
import type { Deferred } from './inventory.ts';
import { isMapping } from './tree.ts';

export interface Variable {
  name: string;
  value: unknown;
  place: Place;
}

/** Gives undefined for a variable that is absent, null or empty. */
type Reader<T> = (variable: Deferred<Variable> | undefined) => Deferred<T> | undefined;

function reader<T>(expected: string, parse: (text: string) => T | undefined): Reader<T> {
  return (variable) => {
    if (!variable || variable instanceof Flaw) return variable;
    const { name, value, place } = variable;
    const flaw = (cause: string, remedy: string): Flaw => new Flaw(place, `${name} ${cause}`, remedy);

    if (isVault(value) || (typeof value === 'string' && isTemplate(value))) {
      const kind = isVault(value) ? 'a vault value' : 'a Jinja expression';
      return flaw(`is ${kind}, which is not evaluated here`, 'Write the plain value.');
    }
    const text = textOf(value)?.trim();
    if (text === '') return undefined;
    if (text === undefined) return flaw('is not a single value', `Give ${expected}.`);
    return parse(text) ?? flaw(`is not ${expected}`, `Give ${expected}, with nothing after it.`);
  };
}

/** Undefined for a list, a mapping or a boolean. */
export function textOf(value: unknown): string | undefined {
  if (value === null || value === undefined) return '';
  if (typeof value === 'number') return String(value);
  return typeof value === 'string' ? value : unsafeTextOf(value);
}

export function isTemplate(text: string): boolean {
  return /\{[{%#]/.test(text);
}

/** Marks text as literal, not a template, in the form in which `ansible-inventory --list` prints the tag !unsafe. */
export function unsafe(text: string): object {
  return { __ansible_unsafe: text };
}

export function unsafeTextOf(value: unknown): string | undefined {
  return isMapping(value) && typeof value.__ansible_unsafe === 'string' ? value.__ansible_unsafe : undefined;
}

export function isVault(value: unknown): boolean {
  return isMapping(value) ? '__ansible_vault' in value : typeof value === 'string' && isVaultText(value);
}

export function isVaultText(text: string): boolean {
  return text.startsWith('$ANSIBLE_VAULT;');
}

function matching(pattern: RegExp): (text: string) => string | undefined {
  return (text) => (pattern.test(text) ? text : undefined);
}

/** A DNS name, an IP address or an ssh alias. It cannot start with a dash, so ssh cannot read it as an option. */
const HOST = /^[\p{L}\p{N}_:][\p{L}\p{N}_.:%-]*$/u;

export const readHostName = reader('a host name', matching(HOST));

export const readAddress = reader('a host name or an IP address', (text) =>
  // One colon is a port; an IPv6 address has more.
  HOST.test(text) && text.split(':').length !== 2 ? text : undefined,
);

export const readPort = reader('a port from 1 to 65535', (text) =>
  /^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= 65535 ? Number(text) : undefined,
);

export const readUser = reader('a user name', matching(/^(?!-)[^\s\p{Cc}:=]+$/u));

export const readPath = reader('the path of a file', matching(/^(?!.*PRIVATE KEY)\P{Cc}+$/u));

export const readText = reader('text', (text) => text);
