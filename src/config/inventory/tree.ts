import type { KeyPath } from '../yaml-outline.ts';
import { type Place, refuse } from './flaw.ts';
import { LIMITS } from './limits.ts';

/** A placeholder for a value that is ambiguous or cannot be read. It is an error only if belay needs the value. */
export class Unreadable {
  constructor(
    readonly cause: string,
    readonly remedy: string,
  ) {}
}

/** A value from YAML or JSON, with its location in the file for error messages. */
export class Tree {
  constructor(
    readonly value: unknown,
    private readonly locate: (keys: KeyPath) => string,
    private readonly keys: KeyPath = [],
  ) {
    if (value instanceof Unreadable) refuse(this.place, value.cause, value.remedy);
  }

  readonly place: Place = () => this.locate(this.keys);

  get isEmpty(): boolean {
    return this.value === null || this.value === undefined || this.value === '';
  }

  at(key: string | number): Tree {
    const { value } = this;
    const has = typeof value === 'object' && value !== null && Object.hasOwn(value, key);
    return new Tree(has ? Reflect.get(value, key) : undefined, this.locate, [...this.keys, key]);
  }

  /** `what` names this value in the error, if it is neither a mapping nor empty. */
  mapping(what: string): Record<string, unknown> {
    if (this.isEmpty) return {};
    if (isMapping(this.value)) return this.value;
    return refuse(
      this.place,
      `${what} must be a mapping`,
      'Write one "name:" a line, with no dash before it.',
    );
  }

  entries(what: string): [string, Tree][] {
    return this.few(Object.keys(this.mapping(what)), what).map((key) => [key, this.at(key)]);
  }

  items(what: string): Tree[] {
    if (this.isEmpty) return [];
    if (Array.isArray(this.value)) return this.few(this.value, what).map((_, index) => this.at(index));
    return refuse(this.place, `${what} must be a list`, 'Write it as [first, second].');
  }

  /** Counts the items first, since a Tree takes a hundred times the memory of a short item's text. */
  private few<Item>(items: Item[], what: string): Item[] {
    if (items.length <= LIMITS.items) return items;
    return refuse(
      this.place,
      `${what} has more than ${LIMITS.items} items`,
      "List one cluster's machines only.",
    );
  }
}

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
