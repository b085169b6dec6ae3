import {
  Document,
  type ErrorCode,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  parseAllDocuments,
  visit,
} from 'yaml';

import { badInput, type InputProblem, quote } from './problems.ts';
import { type FileKind, readTextFile } from './text-file.ts';

export interface YamlKind extends FileKind {
  /** As `text`, a scalar stays as it was typed: `1.30` does not become 1.3. Null is null either way. */
  scalars: 'text' | 'typed';
  /** Whether even a key's name must stay out of messages. */
  secret: boolean;
  /** For another tool's file, where that tool lets the last of two equal keys win. */
  lastKeyWins?: boolean;
  /** How often one anchor may be used. */
  maxAliases?: number;
  maxTokens?: number;
  /** What is valid YAML, and still wrong in this kind of file. */
  faultsIn?: (document: Document, text: string) => Fault[];
}

export type KeyPath = readonly PropertyKey[];

export interface YamlFile {
  /** Null if the file is empty. */
  content: unknown;
  /** The line of this key, or else of the nearest one above it that exists. */
  lineOf(keys: KeyPath): number;
}

export type Fault = Omit<InputProblem, 'where'> & { offset: number };

const MAX_ALIASES = 100;
/** Words, signs and gaps. The parser takes up to a kilobyte of memory for each. */
const MAX_TOKENS = 100_000;

export const NOT_YAML = {
  cause: 'is not valid YAML',
  remedy:
    'Check the indentation, colons and quotes on that line and the one before. A value needs quotes if it begins with a sign such as !, or has a colon and a space in it.',
};

// In our own words, because the parser's messages quote the file.
const SYNTAX_ERRORS: Partial<Record<ErrorCode, Omit<InputProblem, 'where'>>> = {
  TAB_AS_INDENT: { cause: 'is indented with a tab', remedy: 'Indent with spaces.' },
  BAD_INDENT: { ...NOT_YAML, cause: 'is not valid YAML: the indentation is off or a bracket is open' },
  MISSING_CHAR: { ...NOT_YAML, cause: 'is not valid YAML: a colon, comma, dash or quote is missing' },
  BAD_DQ_ESCAPE: { cause: 'has an unknown backslash escape', remedy: 'Use single quotes around it.' },
  RESOURCE_EXHAUSTION: { cause: 'is nested too deep', remedy: 'Check its brackets.' },
  TAG_RESOLVE_FAILED: {
    cause: 'has a tag that belay cannot read',
    remedy: 'Remove the tag, or put the whole value in quotes.',
  },
};

/** Reads a file of one YAML document. No error quotes a value. */
export function readYamlFile(path: string, kind: YamlKind): YamlFile {
  return parseYaml(readTextFile(path, kind), path, kind);
}

export function parseYaml(text: string, path: string, kind: YamlKind): YamlFile {
  const { maxTokens = MAX_TOKENS } = kind;
  if (hasTooManyTokens(text, maxTokens)) {
    throw badInput([
      { where: path, cause: `has more than ${maxTokens} tokens of YAML`, remedy: kind.remedy },
    ]);
  }
  const lineCounter = new LineCounter();
  const lineAt = (offset: number): number => Math.max(1, lineCounter.linePos(offset).line);
  const documents = parseAllDocuments(text, {
    ...(kind.scalars === 'text' && { schema: 'failsafe', customTags: ['null'] }),
    lineCounter,
    logLevel: 'silent',
    merge: true,
    prettyErrors: false,
    uniqueKeys: false,
  });
  const [document = new Document(null), second] = documents.filter((each) => !isBlank(each));

  // Whatever follows a syntax error is mostly its echo.
  const [syntaxError] = documents.flatMap((each) => each.errors);
  const faults: Fault[] = syntaxError
    ? [pastingFault(text) ?? { offset: syntaxError.pos[0], ...(SYNTAX_ERRORS[syntaxError.code] ?? NOT_YAML) }]
    : [...duplicateKeys(document, kind, lineAt), ...(kind.faultsIn?.(document, text) ?? [])];
  if (second) {
    const remedy = 'Keep one document: remove the --- between them.';
    faults.push({ offset: offsetOf(second) ?? 0, cause: 'starts a second YAML document', remedy });
  }
  if (faults.length > 0) {
    throw badInput(faults.map(({ offset, ...fault }) => ({ where: `${path}:${lineAt(offset)}`, ...fault })));
  }

  try {
    const content: unknown = document.toJS({ maxAliasCount: kind.maxAliases ?? MAX_ALIASES });
    return { content, lineOf: (keys) => lineAt(offsetOfKey(document, keys)) };
  } catch {
    throw badInput([
      {
        where: `${path}:${lineAt(offsetOfFirstAlias(document))}`,
        cause: 'has aliases that lead nowhere or expand too far',
        remedy: 'Write the values out, and quote any that starts with *.',
      },
    ]);
  }
}

export function hasTooManyTokens(text: string, maxTokens = MAX_TOKENS): boolean {
  const tokens = new Lexer().lex(text);
  for (let count = 0; count <= maxTokens; count += 1) if (tokens.next().done) return false;
  return true;
}

/** What copying from a web page or a chat leaves behind, and the parser's errors do not name. */
function pastingFault(text: string): Fault | undefined {
  const fence = text.search(/^```/m);
  if (fence >= 0) return { offset: fence, cause: 'is a Markdown fence', remedy: 'Remove the ``` lines.' };
  const offset = text.search(/^[^#\n]*\u00a0/m);
  if (offset < 0) return undefined;
  return { offset, cause: 'has a no-break space', remedy: 'Type the spaces on that line again.' };
}

function isBlank({ contents }: Document): boolean {
  return contents === null || (isScalar(contents) && contents.value === null && !contents.tag);
}

function duplicateKeys(document: Document, kind: YamlKind, lineAt: (offset: number) => number): Fault[] {
  if (kind.lastKeyWins) return [];
  const faults: Fault[] = [];
  visit(document, {
    Map(_, map) {
      const firstOffsets = new Map<string, number>();
      for (const key of map.items.map((pair) => pair.key).filter(isScalar)) {
        const name = typeof key.value === 'symbol' ? '<<' : String(key.value);
        const offset = offsetOf(key) ?? 0;
        const first = firstOffsets.get(name);
        if (first === undefined) {
          firstOffsets.set(name, offset);
          continue;
        }
        const cause = `${kind.secret ? 'this key' : quote(name)} is already set on line ${lineAt(first)}`;
        faults.push({ offset, cause, remedy: 'Set each key once.' });
      }
    },
  });
  return faults;
}

function offsetOfKey(document: Document, keys: KeyPath): number {
  let node: unknown = document.contents;
  let offset = offsetOf(node) ?? 0;
  for (const key of keys) {
    const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && item.key.value === key) : null;
    node = isSeq(node) ? node.items[Number(key)] : pair?.value;
    offset = offsetOf(pair?.key ?? node) ?? offset;
  }
  return offset;
}

function offsetOfFirstAlias(document: Document): number {
  let offset = 0;
  visit(document, {
    Alias(_, alias) {
      offset = offsetOf(alias) ?? 0;
      return visit.BREAK;
    },
  });
  return offset;
}

function offsetOf(node: unknown): number | undefined {
  return isNode(node) || node instanceof Document ? node.range?.[0] : undefined;
}
