/** Records the position of each value in a YAML text. js-yaml builds no tree, but calls a listener for each node. */
import type { State } from 'js-yaml';

export type KeyPath = readonly PropertyKey[];

export interface YamlNode {
  value: unknown;
  /** `scalar`, `sequence` or `mapping`. Null for an alias, and where nothing is written. */
  kind: string | null;
  /** Offsets in the text. The node's tag and anchor lie within them. */
  start: number;
  end: number;
  line: number;
  entries: Entry[];
}

/** A list's item has no key. A key has no node in `{ drain }`. */
export interface Entry {
  key?: YamlNode;
  node?: YamlNode;
}

/** A listener for js-yaml. It calls `onNode` for each node once that is read, and says which are whole documents. */
export function outlining(
  onNode: (node: YamlNode, isDocument: boolean) => void,
): (event: string, state: State) => void {
  const open: { offset: number; line: number; children: YamlNode[] }[] = [];
  return (event, { input, position: end, line: currentLine, kind, result }) => {
    if (event === 'open') return void open.push({ offset: end, line: currentLine + 1, children: [] });
    const { offset = 0, line = 1, children = [] } = open.pop() ?? {};
    const content = skipBlanks(input, offset);
    const start = content < end ? content : offset;
    const node: YamlNode = {
      value: result,
      kind,
      start,
      end,
      line: line + input.slice(offset, start).split('\n').length - 1,
      entries: [],
    };
    if (kind === 'mapping' || kind === 'sequence') node.entries = entriesOf(node, children, input);
    open.at(-1)?.children.push(node);
    onNode(node, open.length === 0);
  };
}

/** The line of this key, or else of the nearest key above it that exists. */
export function lineOf(
  node: YamlNode | undefined,
  [first, ...rest]: KeyPath,
  line = node?.line ?? 1,
): number {
  const entry =
    node?.kind === 'sequence'
      ? node.entries[Number(first)]
      : node?.entries.find(({ key }) => key?.value === first);
  return entry ? lineOf(entry.node, rest, (entry.key ?? entry.node)?.line) : line;
}

/** The offset of the next character that is neither white space nor in a comment. */
export function skipBlanks(text: string, from: number): number {
  let at = from;
  for (let isComment = false; at < text.length; at++) {
    const character = text.charAt(at);
    if (character === '#' || character === '\n') isComment = character === '#';
    else if (!isComment && character !== ' ' && character !== '\t') break;
  }
  return at;
}

function entriesOf(parent: YamlNode, children: YamlNode[], text: string): Entry[] {
  // js-yaml first tries a value as a key, and then reports it a second time, as its own parent.
  if (children.length === 1 && children[0]?.value === parent.value) return children[0]?.entries ?? [];

  const entries: Entry[] = [];
  const rest = children.toReversed();
  for (let child = rest.pop(); child; child = rest.pop()) {
    if (text[skipBlanks(text, child.end)] === ':') entries.push({ key: child, node: rest.pop() });
    else if (parent.kind === 'sequence') entries.push({ node: child });
    else if (child.start < child.end) entries.push({ key: child });
  }
  if (!Array.isArray(parent.value)) return entries;

  // js-yaml reports no node for a dash with nothing after it.
  const empty = { ...parent, value: null, kind: null, end: parent.start, entries: [] };
  const reported = entries.toReversed();
  return parent.value.map((item) => {
    const isReported = item !== null || reported.at(-1)?.node?.value === null;
    return (isReported ? reported.pop() : undefined) ?? { node: empty };
  });
}
