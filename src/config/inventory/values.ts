/** The kinds of value that belay takes from an inventory. None is ever quoted: a password may have slipped in. */
import { Flaw, type Place } from './flaw.ts';
import type { Deferred } from './inventory.ts';
import { isVaultText } from './parse.ts';
import { isMapping } from './tree.ts';

export interface Variable {
  name: string;
  value: unknown;
  place: Place;
}

/** Gives undefined for a variable that is absent, null or empty. */
type Reader<T> = (variable: Variable | undefined) => Deferred<T> | undefined;

const JINJA = /\{[{%#]/;

function reader<T>(expected: string, parse: (text: string) => T | undefined): Reader<T> {
  return (variable) => {
    if (!variable) return undefined;
    const { name, value, place } = variable;
    const flaw = (cause: string, remedy: string): Flaw => new Flaw(place, `${name} ${cause}`, remedy);

    const text = textOf(value);
    if (text === '') return undefined;
    if (text === undefined) return flaw('is not a single value', `Give ${expected}.`);
    if (isVaultText(text) || JINJA.test(text)) {
      return flaw(
        `is ${isVaultText(text) ? 'a vault value' : 'a Jinja expression'}, which belay cannot evaluate`,
        `Write the plain value there. In an Ansible inventory, ${name} in host_vars/HOST.yml overrides it too.`,
      );
    }
    return parse(text) ?? flaw(`is not ${expected}`, `Give ${expected}, with nothing after it.`);
  };
}

function textOf(value: unknown): string | undefined {
  if (value === null || value === undefined) return '';
  if (typeof value === 'number') return String(value);
  // How `ansible-inventory --list` writes the tags !vault and !unsafe.
  const bare = isMapping(value) ? (value.__ansible_vault ?? value.__ansible_unsafe) : value;
  return typeof bare === 'string' ? bare.trim() : undefined;
}

function matching(pattern: RegExp): (text: string) => string | undefined {
  return (text) => (pattern.test(text) ? text : undefined);
}

/** A DNS name, an IP address or an alias of ssh's. It cannot pass for an option. */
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
