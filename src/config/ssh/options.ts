/** The options of ssh that say where and as whom to log in. All others are passed over. */
import { split } from 'shlex';

import { badInput } from '../problems.ts';

const KEYWORDS = [
  'hostname',
  'user',
  'port',
  'identityfile',
  'identitiesonly',
  'hostkeyalias',
  'userknownhostsfile',
  'proxyjump',
  'proxycommand',
] as const;

export type Keyword = (typeof KEYWORDS)[number];

export interface SshOption {
  keyword: Keyword;
  /** A ProxyCommand is one value, as its quotes are for the shell. */
  values: [string, ...string[]];
  /** `config:7`, for messages. */
  where: string;
}

/** A line of ssh_config, or what follows `-o`. */
export interface Statement {
  /** In lower case. */
  keyword: string;
  rest: string;
  where: string;
}

/** Undefined for a comment or an empty line. */
export function statementOf(line: string, where: string): Statement | undefined {
  const [, keyword, rest = ''] = /^([^\s#=][^\s=]*)\s*=?\s*(.*)$/s.exec(line.trim()) ?? [];
  return keyword === undefined ? undefined : { keyword: keyword.toLowerCase(), rest, where };
}

export function optionOf(statement: Statement): SshOption | undefined {
  const { rest, where } = statement;
  const keyword = KEYWORDS.find((known) => known === statement.keyword);
  if (!keyword) return undefined;
  return { keyword, values: keyword === 'proxycommand' && rest ? [rest] : valuesOf(statement), where };
}

/** As OpenSSH splits them. Unlike a shell, it keeps a backslash that escapes nothing, as in DOMAIN\user. */
export function valuesOf({ keyword, rest, where }: Statement): [string, ...string[]] {
  const words: string[] = [];
  let word: string | undefined;
  let openQuote: string | undefined;
  for (const [piece] of `${rest} `.matchAll(/\\["'\\]|\\ (?!$)|[^\s"'\\]+|./gs)) {
    if (word === undefined && piece.startsWith('#')) break;
    if (openQuote === undefined && (piece === ' ' || piece === '\t')) {
      if (word !== undefined) words.push(word);
      word = undefined;
    } else if (openQuote === undefined ? piece === '"' || piece === "'" : piece === openQuote) {
      openQuote = openQuote ? undefined : piece;
      word ??= '';
    } else {
      const isEscape = /^\\./.test(piece) && !(openQuote && piece === '\\ ');
      word = (word ?? '') + (isEscape ? piece.slice(1) : piece);
    }
  }
  if (openQuote) refuseOpenQuote(where);
  const [first, ...others] = words;
  return first
    ? [first, ...others]
    : refuseAt(where, `${keyword} has no value`, 'Give it one, or remove it.');
}

export function wordsOf(text: string, where: string): string[] {
  try {
    return split(text);
  } catch {
    return refuseOpenQuote(where);
  }
}

function refuseOpenQuote(where: string): never {
  return refuseAt(where, 'a quote is never closed', 'Close it.');
}

export function refuseAt(where: string, cause: string, remedy: string): never {
  throw badInput([{ where, cause, remedy }]);
}
