/** Command lines and configuration files, taken apart so that they can be compared. */

/** One flag, with its value whether that follows `=` or comes as the next word. */
export interface Flag {
  /** With no dashes. */
  name: string;
  value: string;
  words: string[];
  /** The file or object that sets it. */
  source?: string;
}

export type Config = Record<string, unknown>;

/** A value that is no mapping, and the keys that lead to it. */
export interface Leaf {
  path: string[];
  value: unknown;
}

/** Words before the first flag, such as the program's name, are left out. */
export function flagsIn(words: string[], source?: string): Flag[] {
  const flags: Flag[] = [];
  for (const word of words) {
    const [, name, value = ''] = /^--?([a-z][^=]*)(?:=(.*))?$/is.exec(word) ?? [];
    const last = flags.at(-1);
    if (name) flags.push({ name, value, words: [word], source });
    else if (last) {
      last.value ||= word;
      last.words.push(word);
    }
  }
  return flags;
}

/** If a flag is repeated, the last value wins. */
export function valueOf(flags: Flag[], name: string): string | undefined {
  return flags.findLast((flag) => flag.name === name)?.value;
}

export function isConfig(value: unknown): value is Config {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function leavesOf(config: Config, above: string[] = []): Leaf[] {
  return Object.entries(config).flatMap(([key, value]) =>
    isConfig(value) ? leavesOf(value, [...above, key]) : [{ path: [...above, key], value }],
  );
}

/** Of two leaves at one path, the later counts. */
export function configOf(leaves: Leaf[]): Config {
  const root = Object.create(null) as Config;
  for (const { path, value } of leaves) {
    const parent = path.slice(0, -1).reduce((above, key) => {
      return (above[key] = isConfig(above[key]) ? above[key] : (Object.create(null) as Config));
    }, root);
    parent[path.at(-1) ?? ''] = value;
  }
  return root;
}

export function valueAt(config: Config, ...path: string[]): unknown {
  return path.reduce<unknown>((above, key) => (isConfig(above) ? above[key] : undefined), config);
}
