/** Reads ssh's command-line options, as `ansible_ssh_common_args` and its like hold them. */
import { type Keyword, optionOf, refuseAt, type SshOption, statementOf, wordsOf } from './options.ts';

export interface SshArguments {
  options: SshOption[];
  /** The options that only the system's ssh reads, as it takes them after `-o`. */
  others: string[];
  /** What `-F` names, as written. */
  configFile?: string;
}

const SHORT_FORMS: Record<string, Keyword | undefined> = {
  B: 'bindinterface',
  b: 'bindaddress',
  I: 'pkcs11provider',
  i: 'identityfile',
  J: 'proxyjump',
  l: 'user',
  P: 'tag',
  p: 'port',
};

const OTHER_SHORT_FORMS: Record<string, string | undefined> = { c: 'ciphers', m: 'macs' };

/** Switches, then perhaps a letter that takes a value, and that value if it is in the same word. */
const FLAGS = /^-([46AaCfGgKkMNnqsTtVvXxYy]*)(?:([BbcDEeFIiJLlmOoPpQRSWw])(.*))?$/s;

export function readSshArguments(text: string, where: string): SshArguments {
  const words = wordsOf(text, where).reverse();
  const result: SshArguments = { options: [], others: [] };
  for (let word = words.pop(); word !== undefined; word = words.pop()) {
    const [, switches = '', letter, attached] =
      FLAGS.exec(word) ??
      refuseAt(where, 'has a word that is no option of ssh', 'Quote a value that has spaces in it.');
    const family = /[46]/.exec(switches)?.[0];
    if (family)
      result.options.push({ keyword: 'addressfamily', values: [family === '4' ? 'inet' : 'inet6'], where });
    if (switches.includes('K')) result.others.push('gssapiauthentication=yes');
    if (letter === undefined) continue;
    const value = attached || words.pop() || refuseAt(where, `-${letter} has no value`, 'Give it one.');

    const keyword = SHORT_FORMS[letter];
    if (keyword) result.options.push({ keyword, values: [value], where });
    if (letter === 'F') result.configFile = value;
    const statement = letter === 'o' ? statementOf(value, where) : undefined;
    const option = statement && optionOf(statement);
    if (option) result.options.push(option);
    else if (statement) result.others.push(`${statement.keyword}=${statement.rest}`);
    const other = OTHER_SHORT_FORMS[letter];
    if (other) result.others.push(`${other}=${value}`);
  }
  return result;
}
