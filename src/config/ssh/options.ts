/** The options of ssh that say where and as whom to log in, and whom to trust. All others are left to the system's ssh. */
import { split } from 'shlex';

import { badInput, quote } from '../problems.ts';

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
  'globalknownhostsfile',
  'identityagent',
  'addressfamily',
  'bindaddress',
  'tag',
  'connecttimeout',
  'certificatefile',
  // The system's ssh follows these.
  'bindinterface',
  'canonicalizehostname',
  'canonicaldomains',
  'canonicalizemaxdots',
  'canonicalizefallbacklocal',
  'canonicalizepermittedcnames',
  'knownhostscommand',
  'proxyusefdpass',
  'revokedhostkeys',
  'pkcs11provider',
] as const;

/** Keywords of ssh_config that are not options. */
const STRUCTURE = ['host', 'match', 'include'];
const TAKE_SEVERAL: Keyword[] = [
  'userknownhostsfile',
  'globalknownhostsfile',
  'canonicaldomains',
  'canonicalizepermittedcnames',
  'revokedhostkeys',
];
const COMMANDS: Keyword[] = ['proxycommand', 'knownhostscommand'];
const SWITCH = ['yes', 'no', 'true', 'false'];
const CHOICES: Partial<Record<Keyword, string[]>> = {
  identitiesonly: SWITCH,
  proxyusefdpass: SWITCH,
  canonicalizehostname: [...SWITCH, 'always'],
  addressfamily: ['any', 'inet', 'inet6'],
};

/** One host of a ProxyJump. */
export const JUMP =
  /^(?:ssh:\/\/)?(?:(?<user>.+)@)?(?:\[(?<bracketed>[^\]]+)\]|(?<host>[^:@]+))(?::(?<port>\d+))?$/;

export type Keyword = (typeof KEYWORDS)[number];

export interface SshOption {
  keyword: Keyword;
  /** A command stays one value, since the shell interprets its quotes. */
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
  if (!keyword) {
    refuseMisspelling(statement);
    return undefined;
  }
  const values: SshOption['values'] = COMMANDS.includes(keyword) && rest ? [rest] : valuesOf(statement);
  if (values.length > 1 && !TAKE_SEVERAL.includes(keyword)) {
    refuseAt(where, `${keyword} has more than one value`, 'Give it one, in quotes if it has spaces.');
  }
  const choices = CHOICES[keyword];
  if (choices && !choices.includes(values[0].toLowerCase())) {
    refuseAt(where, `${keyword} is none of ${choices.join(', ')}`, 'Give it one of those.');
  }
  return { keyword, values, where };
}

/** ssh refuses any unknown keyword. belay refuses only near misses, since its list would lag behind OpenSSH's. */
function refuseMisspelling({ keyword, where }: Statement): void {
  const meant = [...KEYWORDS, ...STRUCTURE].find((known) => isOneSlipFrom(keyword, known));
  // ssh still accepts old names such as UserKnownHostsFile2.
  if (meant === undefined || keyword.endsWith('file2')) return;
  refuseAt(
    where,
    `${quote(keyword)} is no option of ssh`,
    `If ${meant} is meant, write it so in ssh_config.`,
  );
}

/** At most one letter is missing, added or wrong, or two are swapped. */
function isOneSlipFrom(typed: string, known: string): boolean {
  let same = 0;
  while (same < known.length && typed[same] === known[same]) same += 1;
  const [a, b] = [typed.slice(same), known.slice(same)];
  const swapped = a.charAt(1) + a.charAt(0) + a.slice(2);
  return a.slice(1) === b || a === b.slice(1) || a.slice(1) === b.slice(1) || swapped === b;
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

/** As ssh takes it after `-o`. */
export function spelledOut({ keyword, values }: SshOption): string {
  return `${keyword}=${values.map((value) => `"${value.replace(/["\\]/g, '\\$&')}"`).join(' ')}`;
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
