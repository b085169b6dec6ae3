/** ssh's `%h` and the like. */
import { createHash } from 'node:crypto';
import { homedir, hostname, userInfo } from 'node:os';

import { quote } from '../problems.ts';
import { refuseAt } from './options.ts';

/** Each token's value, by its letter. */
export type Tokens = Record<string, string>;

/** The token values that a ProxyCommand may pass to a shell. Host names come from an inventory or a Node. */
const SHELL_SAFE = /^[\p{L}\p{N}_:][\p{L}\p{N}_.:%@-]*$/u;

export function localTokens(): Tokens {
  const machine = hostname();
  return {
    d: homedir(),
    i: String(process.getuid?.()),
    l: machine,
    L: machine.replace(/\..*/, ''),
    u: localUser(),
  };
}

/** Adds `%C`. */
export function withConnectionHash(tokens: Tokens): Tokens {
  const { l, h, p, r, j } = tokens;
  return { ...tokens, C: createHash('sha1').update([l, h?.toLowerCase(), p, r, j].join('')).digest('hex') };
}

export function localUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a uid that has no name.
    return process.env.USER ?? 'root';
  }
}

export function expandPath(path: string, tokens: Tokens, where: string): string {
  return path.replace(/%.?|\$\{(\w+)\}/g, (token, variable: string | undefined) => {
    if (variable === undefined) return expand(token, tokens, where);
    return (
      process.env[variable] ??
      refuseAt(where, `the variable ${variable} is not set`, 'Set it, or write the path out.')
    );
  });
}

/** `what` names the option in an error. */
export function shellLine(what: string, line: string, tokens: Tokens, where: string): string {
  for (const [letter, value] of Object.entries(tokens)) {
    // %d is the user's own home folder, and comes from no inventory.
    if (letter === 'd' || value === '') continue;
    if (line.includes(`%${letter}`) && !SHELL_SAFE.test(value)) {
      const cause = `${what} would hand ${quote(value)} to a shell`;
      refuseAt(where, cause, 'Correct that name, or use ProxyJump, which needs no shell.');
    }
  }
  return expand(line, tokens, where);
}

export function expand(text: string, tokens: Tokens, where: string): string {
  return text.replace(/%(.?)/g, (token, letter: string) => {
    const value = letter === '%' ? '%' : tokens[letter];
    return value ?? refuseAt(where, `belay does not know the token ${quote(token)}`, 'Write its value out.');
  });
}
