/** Reads from a unit of shell what it defines and what it uses. */
import { forEachChild, parse, type Command, type SyntaxNode, type Word } from 'unbash';

/** A function's body, or all that a unit runs outside its functions. */
export class Scope {
  /** The name of each command, where it is written out. */
  readonly commands = new Set<string>();
  /** The other commands' first words, as written. */
  readonly computedCommands = new Set<string>();
  /** Arguments and assigned values that are one plain word. Any of them may be a function that is called later. */
  readonly words = new Set<string>();
  /** Words that join an expansion to a name with `_`. */
  readonly computedNames = new Set<string>();
  readonly reads = new Set<string>();
  readonly writes = new Set<string>();
  readonly locals = new Set<string>();
  readonly errors: string[] = [];

  constructor(
    readonly name: string,
    readonly isSubshell = false,
  ) {}
}

const NAME = /^[A-Za-z_]\w*$/;
/** These never run their arguments. */
const TAKES_DATA = ['echo', 'printf', '[', 'test'];
const TAKES_VARIABLES = ['read', 'unset', 'export'];

export function readUnit(text: string): { top: Scope; functions: Scope[] } {
  const top = new Scope('the top level');
  const functions: Scope[] = [];

  function visit(node: SyntaxNode, scope: Scope): void {
    switch (node.type) {
      case 'Script':
        scope.errors.push(...(node.errors ?? []).map(({ message }) => message));
        break;
      case 'Function': {
        if (scope !== top) scope.errors.push(`${node.name.text} is defined inside a function`);
        const inner = new Scope(node.name.text, node.body.type === 'Subshell');
        functions.push(inner);
        return visit(node.body, inner);
      }
      case 'Command':
        readCommand(node, scope);
        if (node.name?.text === 'trap') visit(parse((node.args[0] as Word).value), scope);
        break;
      case 'Assignment':
        scope.writes.add(node.name);
        if (node.value.type === 'Word') readWord(node.value, scope);
        break;
      case 'For':
        scope.writes.add(node.name.text);
        node.wordlist?.forEach((word) => readWord(word, scope));
        break;
      case 'SimpleExpansion':
      case 'ParameterExpansion':
      case 'ArithmeticWord': {
        const name = node.type === 'ArithmeticWord' ? node.value : /^\$\{?#?(\w*)/.exec(node.text)[1];
        if (NAME.test(name)) scope.reads.add(name);
      }
    }
    forEachChild(node, (child) => visit(child, scope));
  }

  visit(parse(text), top);
  return { top, functions };
}

function readCommand({ name, args }: Command, scope: Scope): void {
  if (!name) return;
  const isWrittenOut = !/[$`]/.test(name.text);
  (isWrittenOut ? scope.commands : scope.computedCommands).add(isWrittenOut ? name.value : name.text);
  if (!isWrittenOut) readWord(name, scope);

  for (const argument of args) {
    if (name.text === 'local') {
      if (!NAME.test(argument.text)) scope.errors.push(`local ${argument.text} is more than a name`);
      scope.locals.add(argument.text);
    } else if (TAKES_VARIABLES.includes(name.text)) {
      if (NAME.test(argument.text)) scope.writes.add(argument.text);
    } else if (argument.type === 'Word' && !TAKES_DATA.includes(name.text)) {
      readWord(argument, scope);
    }
  }
}

function readWord(word: Word, scope: Scope): void {
  if (NAME.test(word.value)) scope.words.add(word.value);
  const parts = (word.parts ?? []).flatMap((part) => (part.type === 'DoubleQuoted' ? part.parts : [part]));
  const shape = parts.map((part) => (part.type.endsWith('Expansion') ? '$' : part.text)).join('');
  if (/^[a-z\d_$]+$/.test(shape) && shape.includes('$') && shape.includes('_'))
    scope.computedNames.add(word.text);
}
