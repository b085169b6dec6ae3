/** ssh's `%h` and the like. */
import { homedir, hostname } from 'node:os';

import { quote } from '../problems.ts';
import { localUser } from './look-up.ts';
import { refuseAt, type SshOption } from './options.ts';

/** By letter. */
export type Tokens = Record<string, string>;

/** A name comes from an inventory or a Node, and a ProxyCommand hands it to a shell. */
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

/** What cannot be expanded stays, and the path is passed over like any that leads to no file. */
export function expandPath(path: string, tokens: Tokens): string {
  return path.replace(/%(.)|\$\{(\w+)\}/g, (token, letter: string | undefined, variable: string) =>
    letter === '%' ? letter : ((letter ? tokens[letter] : process.env[variable]) ?? token),
  );
}

export function shellLine({ values: [line], where }: SshOption, tokens: Tokens): string {
  for (const [letter, value] of Object.entries(tokens)) {
    if (line.includes(`%${letter}`) && !SHELL_SAFE.test(value)) {
      const cause = `ProxyCommand would hand ${quote(value)} to a shell`;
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
