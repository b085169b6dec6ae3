/**
 * Evaluates the simplest Jinja templates: variables, `hostvars`, `default` and `lookup('env')`. It returns 'needs
 * Ansible' wherever its result could differ from Ansible's.
 */
import { isTemplate, isVault, textOf, unsafeTextOf } from '../values.ts';
import { SPELLINGS, type Variables } from './variables.ts';

/** Undefined for a host that the inventory does not have. */
export type VariablesOf = (host: string) => Variables | undefined;

type Evaluation = { text: string } | { unset: string } | 'needs Ansible';

const NAME = String.raw`[A-Za-z_]\w*`;
const STRING = String.raw`'[^'\\{}]*'|"[^"\\{}]*"`;
const KEY = String.raw`\[(?:${STRING})\]|\.${NAME}`;
const TERM = String.raw`hostvars(?:${KEY}){2}|lookup\((?:'env'|"env"), *(?:${STRING})\)|${NAME}|${STRING}|[1-9]\d*`;
const DEFAULT = String.raw` *\| *(?:default|d)\( *(${TERM})(, *[Tt]rue)? *\)`;
const EXPRESSION = new RegExp(`^ *(${TERM})((?:${DEFAULT})*) *$`);

/** Jinja's constants, and what Ansible defines without the inventory. */
const BUILT_IN =
  /^(?:ansible_|inventory_|play|role_)|^(?:groups|group_names|hostvars|vars|omit|environment|range|dict|now|q|query|lookup|true|false|none)$/i;
const CONNECTION_VARIABLES = Object.values(SPELLINGS).flat();

/** YAML or Python may read these as a boolean, a number or a list, and print that another way. */
const NOT_TEXT =
  /^(?:yes|no|true|false|on|off|[[({].*|[-+]?(?:0[\dxob_][\da-f_]*|[\d_]+(?::[0-5]?\d)+|[\d_]*\.[\d_]*(?:e[-+]?\d+)?|\d+e[-+]?\d+|\d+_[\d_]*)|\+\d+)$/is;

/** These limits also stop a variable that names itself. */
const MAX_TERMS = 200;
const MAX_LENGTH = 10_000;

export function evaluate(template: string, host: string, variablesOf: VariablesOf): Evaluation {
  let terms = 0;

  function ofTemplate(text: string, owner: string): Evaluation {
    if (text.length > MAX_LENGTH) return 'needs Ansible';
    let result = '';
    // The split leaves plain text at even positions, and expressions at odd ones.
    for (const [index, part] of text.split(/\{\{(.*?)\}\}/).entries()) {
      if (index % 2 === 0 && isTemplate(part)) return 'needs Ansible';
      const piece = index % 2 === 0 ? { text: part } : ofExpression(part, owner);
      if (piece === 'needs Ansible' || 'unset' in piece) return piece;
      result += piece.text;
    }
    return result.length > MAX_LENGTH ? 'needs Ansible' : { text: result };
  }

  function ofExpression(expression: string, owner: string): Evaluation {
    const [, first, filters = ''] = EXPRESSION.exec(expression) ?? [];
    if (first === undefined) return 'needs Ansible';
    let result = ofTerm(first, owner);
    for (const [, fallback = '', alsoIfFalse] of filters.matchAll(new RegExp(DEFAULT, 'g'))) {
      // The number 0 is false, and the text "0" is not.
      if (result === 'needs Ansible' || (alsoIfFalse && 'text' in result && result.text === '0')) {
        return 'needs Ansible';
      }
      if ('unset' in result || (alsoIfFalse && result.text === '')) result = ofTerm(fallback, owner);
    }
    return result;
  }

  function ofTerm(term: string, owner: string): Evaluation {
    if (++terms > MAX_TERMS) return 'needs Ansible';
    if (/^\d/.test(term)) return { text: term };
    if (/^['"]/.test(term)) return { text: term.slice(1, -1) };
    const [first = '', second] = wordsIn(term);
    if (second === undefined) return ofVariable(term, owner, false);
    return term.startsWith('lookup') ? { text: process.env[second] ?? '' } : ofVariable(second, first, true);
  }

  function ofVariable(name: string, owner: string, isFromHostvars: boolean): Evaluation {
    const variables = variablesOf(owner);
    if (!variables) return 'needs Ansible';
    if (name === 'inventory_hostname') return { text: owner };
    const variable = variables(name);
    if (!variable) {
      // Ansible fills in a task's own connection variables, but not those in hostvars.
      const isUnset = !BUILT_IN.test(name) || (isFromHostvars && CONNECTION_VARIABLES.includes(name));
      return isUnset ? { unset: name } : 'needs Ansible';
    }
    const { value } = variable;
    const unsafe = unsafeTextOf(value);
    if (unsafe !== undefined) return { text: unsafe };
    const text = textOf(value);
    if (value === null || text === undefined || isVault(value)) return 'needs Ansible';
    if (!isTemplate(text)) return NOT_TEXT.test(text) ? 'needs Ansible' : { text };
    // Releases of Ansible disagree on whether `default` covers what is unset one level down.
    const inner = ofTemplate(text, owner);
    return typeof inner === 'object' && 'text' in inner ? inner : 'needs Ansible';
  }

  return ofTemplate(template, host);
}

/** The strings and attributes after a term's first word. */
function wordsIn(term: string): string[] {
  const words = term.match(new RegExp(`${STRING}|\\.${NAME}`, 'g')) ?? [];
  return words.map((word) => (word.startsWith('.') ? word.slice(1) : word.slice(1, -1)));
}
