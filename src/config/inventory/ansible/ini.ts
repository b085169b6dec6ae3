/** Ansible's INI format. */
import { MIB } from '../../../files/read.ts';
import { type Place, refuse } from '../flaw.ts';
import { LIMITS } from '../limits.ts';
import type { Graph, Group } from './graph.ts';
import { literalOf, splitWords } from './ini-words.ts';
import { variablesFrom } from './variables.ts';

type LineReader = (graph: Graph, group: Group, line: string, place: Place) => void;

const SECTIONS = new Map<string, LineReader>([
  ['hosts', addHostLine],
  ['children', addChildLine],
  ['vars', addVariableLine],
]);

const HEADING = /^\[([^:\]\s]+)(?::(\w+))?\]\s*(?:#.*)?$/;
/** Other lines may start with a bracket: `[::1]:22` and `[a:c].example.com` are hosts. */
const MEANT_AS_HEADING = /^\[[^\]]*(?:$|\]\s*(?:$|[#;]))/;
const CHILD = /^([^:\]\s]+)\s*(?:#.*)?$/;

export function addIni(graph: Graph, text: string, path: string): void {
  let group = graph.ungrouped;
  let addLine: LineReader = addHostLine;

  for (const [index, rawLine] of text.split('\n').entries()) {
    const line = rawLine.trim();
    if (line === '' || /^[#;]/.test(line)) continue;
    const place: Place = () => `${path}:${index + 1}`;
    if (line.length > LIMITS.lineMiB * MIB) {
      refuse(place, `is longer than ${LIMITS.lineMiB} MiB`, 'Move long values to group_vars or host_vars.');
    }

    const [, name, kind = 'hosts'] = HEADING.exec(line) ?? [];
    if (name !== undefined) {
      addLine = SECTIONS.get(kind) ?? refuseHeading(place);
      group = kind === 'vars' ? graph.mentionGroup(name, place) : graph.declareGroup(name, place);
    } else if (MEANT_AS_HEADING.test(line)) {
      refuseHeading(place);
    } else {
      addLine(graph, group, line, place);
    }
  }
}

function refuseHeading(place: Place): never {
  const remedy = 'Write [GROUP], [GROUP:children] or [GROUP:vars], with no spaces.';
  return refuse(place, 'is not a valid section heading', remedy);
}

function addHostLine(graph: Graph, group: Group, line: string, place: Place): void {
  const [pattern = '', ...words] =
    splitWords(line) ??
    refuse(
      place,
      'has a quote that never closes, or ends in a backslash',
      'Keep a host on one line, with its quotes in pairs.',
    );
  const pairs = words.map(
    (word, index) =>
      pairOf(word) ??
      refuse(
        place,
        `word ${index + 2} is not NAME=VALUE`,
        'Quote a value that has spaces, and start a comment with #.',
      ),
  );
  graph.addPattern(group, pattern, variablesFrom(pairs, place), place);
}

function addChildLine(graph: Graph, group: Group, line: string, place: Place): void {
  const name =
    CHILD.exec(line)?.[1] ??
    refuse(place, 'is not the name of a group', 'Name one group a line under :children.');
  graph.mentionGroup(name, place).parents.set(group, place);
}

function addVariableLine(_graph: Graph, group: Group, line: string, place: Place): void {
  const pair = pairOf(line) ?? refuse(place, 'is not NAME=VALUE', 'Set one variable a line under :vars.');
  group.variables.push(...variablesFrom([pair], place));
}

function pairOf(text: string): [string, unknown] | undefined {
  const equals = text.indexOf('=');
  return equals < 1 ? undefined : [text.slice(0, equals).trim(), literalOf(text.slice(equals + 1).trim())];
}
