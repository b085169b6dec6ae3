/** Where YAML reads belay.yaml otherwise than its author meant, and has no complaint. */
import { split } from 'shlex';
import { type Document, isPair, isScalar, type Node, type Pair, Scalar, visit } from 'yaml';

import type { Fault } from './yaml-file.ts';

const QUOTE_IT = 'Put the whole value in quotes, as in command: "! pgrep backup" or limit: "!db".';

const COMMAND_KEYS = ['command', 'backCommand', 'onNode', 'onWorker'];

/** Without these belay goes to another target or takes less care. A template's unset variable leaves one blank. */
const NEVER_BLANK = [
  /^(kubeconfig|context|rke|mirror|checksums|ssh\.(user|port|key|config|knownHosts))$/,
  /^(to|via|etcd\.version|runtime\.(version|sha256|oci|ociSha256)|image\.(command|backCommand)|kubeadm\.patches)$/,
  /^(soak|newNodes|(approval|maxUnavailablePer)\..+)$/,
  /^(gates\.(folder|tokenEnv|tokenFile)|hooks\.\w+\.folder)$/,
];

/** Programs that write YAML break a line when its next word would pass column 80 or so. */
const FULL_LINE = 72;

/** Many templates write an unset variable as null. */
const BLANK = /^(|~|null|Null|NULL)$/;

export function misreadings(document: Document, text: string): Fault[] {
  const aliased = new Set<string>();
  visit(document, { Alias: (_, { source }) => void aliased.add(source) });

  const faults: Fault[] = [];
  visit(document, {
    Node(place, node, above) {
      const keys = above
        .filter(isPair)
        .map(nameOf)
        .filter((name) => name !== '<<');
      const fault =
        markFault(node, aliased) ??
        (place === 'key'
          ? keyFault(node, above.at(-1), keys)
          : isScalar(node)
            ? valueFault(node, keys, text)
            : undefined);
      if (fault) faults.push({ offset: startOf(node, text), ...fault });
    },
  });
  return faults;
}

type Cause = Omit<Fault, 'offset'>;

function markFault(node: Node, aliased: Set<string>): Cause | undefined {
  if (node.tag !== undefined) {
    return { cause: 'has a ! that YAML takes for a tag, and drops', remedy: QUOTE_IT };
  }
  if (isScalar(node) && node.anchor !== undefined && !aliased.has(node.anchor)) {
    return { cause: 'has an & that YAML takes for an anchor, and drops', remedy: QUOTE_IT };
  }
  return undefined;
}

function keyFault(key: Node, pair: unknown, keys: string[]): Cause | undefined {
  // Through an alias, a key could be set twice unseen.
  if (!isScalar(key)) return { cause: 'has a key that is not a plain word', remedy: QUOTE_IT };
  // As in `{ drain }`.
  return isPair(pair) && pair.value === null ? blankFault(keys.join('.')) : undefined;
}

function blankFault(key: string): Cause | undefined {
  return NEVER_BLANK.some((pattern) => pattern.test(key))
    ? { cause: `${key}: has no value`, remedy: 'Give it one, or remove the key for its default.' }
    : undefined;
}

function valueFault(scalar: Scalar, keys: string[], text: string): Cause | undefined {
  if (scalar.type !== Scalar.PLAIN) return undefined;
  const { source = '', comment } = scalar;
  const key = keys.join('.');
  if (BLANK.test(source)) return blankFault(key);
  const isCommand = COMMAND_KEYS.includes(keys.at(-1) ?? '');
  if ((isCommand || key === 'gates.query') && comment !== undefined && hasOpenQuote(source)) {
    return { cause: `${key}: is cut off at a #, which YAML takes for a comment`, remedy: QUOTE_IT };
  }
  if (isCommand && joinsLines(scalar, text)) {
    const remedy = 'Put | after the colon to keep the lines apart, or > to join them.';
    return { cause: `${key}: has several lines, which YAML joins into one command`, remedy };
  }
  return undefined;
}

function hasOpenQuote(command: string): boolean {
  try {
    split(command);
    return false;
  } catch {
    return true;
  }
}

/** Whether a line ends for another reason than its length. */
function joinsLines({ range }: Scalar, text: string): boolean {
  const [start = 0, end = 0] = range ?? [];
  const lines = text.slice(text.lastIndexOf('\n', start) + 1, end).split('\n');
  return lines.slice(1).some((next, index) => {
    const [word = ''] = next.trim().split(' ');
    return `${lines[index] ?? ''} ${word}`.length < FULL_LINE;
  });
}

/** A node's range leaves out its tag, which may stand on an earlier line. */
function startOf({ range, tag }: Node, text: string): number {
  const [start = 0] = range ?? [];
  return tag === undefined ? start : Math.max(0, text.lastIndexOf('!', start - 1));
}

function nameOf({ key }: Pair): string {
  return isScalar(key) ? (key.source ?? '') : '';
}
