import type { YamlNode } from '../yaml-outline.ts';
import { isMapping, Unreadable } from './tree.ts';

/** Marks each key that is set again with another value. belay refuses such a key only if it reads it. */
export function markDuplicateKeys({ value: mapping, entries }: YamlNode): void {
  if (!isMapping(mapping)) return;
  const earlier = new Map<string, unknown>();
  for (const { key, node } of entries) {
    if (typeof key?.value !== 'string' || !Object.hasOwn(mapping, key.value)) continue;
    if (!isEmpty(earlier.get(key.value)) && earlier.get(key.value) !== node?.value) {
      const cause = `this key is set again on line ${key.line}, which would drop what it says here`;
      Object.defineProperty(mapping, key.value, { value: new Unreadable(cause, 'Set each key once.') });
    }
    earlier.set(key.value, node?.value);
  }
}

function isEmpty(value: unknown): boolean {
  if (value === undefined || value === null || value === '') return true;
  return typeof value === 'object' && Object.keys(value).length === 0;
}
