/** Finds keys that are set twice in one mapping, where the second would drop what the first says. */
import type { State } from 'js-yaml';

import { isMapping, Unreadable } from './tree.ts';

interface Node {
  value: unknown;
  line: number;
  isKey: boolean;
}

const COLON = /[ \t]*:/y;

/** A listener for js-yaml. It marks each such value, which is then refused only if belay reads it. */
export function markingDuplicates(): (event: string, state: State) => void {
  const open: { line: number; children: Node[] }[] = [];
  return (event, state) => {
    if (event === 'open') return void open.push({ line: state.line, children: [] });
    const value: unknown = state.result;
    const { line = 0, children = [] } = open.pop() ?? {};
    if (isMapping(value)) mark(value, children);
    COLON.lastIndex = state.position;
    open.at(-1)?.children.push({ value, line, isKey: COLON.test(state.input) });
  };
}

function mark(mapping: Record<string, unknown>, children: Node[]): void {
  const earlier = new Map<string, unknown>();
  for (const [index, { value: key, line, isKey }] of children.entries()) {
    if (!isKey || typeof key !== 'string' || !Object.hasOwn(mapping, key)) continue;
    const value = children[index + 1]?.value;
    if (!saysNothing(earlier.get(key)) && earlier.get(key) !== value) {
      const cause = `this key is set again on line ${line + 1}, which would drop what it says here`;
      Object.defineProperty(mapping, key, { value: new Unreadable(cause, 'Set each key once.') });
    }
    earlier.set(key, value);
  }
}

function saysNothing(value: unknown): boolean {
  if (value === undefined || value === null || value === '') return true;
  return typeof value === 'object' && Object.keys(value).length === 0;
}
