/** Joins the units of shell that one call needs. shell/base.sh describes how a unit is written. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const DRIVERS = fileURLToPath(new URL('..', import.meta.url));

/** Sent with every call, so no unit lists it in its `needs` line. */
export const BASE_UNIT = 'host/shell/base.sh';

interface Unit {
  text: string;
  needs: string[];
  functions: string[];
}

/** The units by their path below src/drivers. They are read once, so that updating belay cannot mix two versions. */
export const UNITS = new Map(
  ['host', 'distributions'].flatMap(unitsIn).map((path) => [path, readUnit(path)]),
);

const UNIT_OF_FUNCTION = new Map(
  [...UNITS].flatMap(([path, { functions }]) => functions.map((name) => [name, path])),
);

/** The shell code for a call: the units that define any function among its words, and the units that those need. */
export function programFor(words: string[]): string {
  const texts = new Map<string, string>();
  const add = (path: string): void => {
    if (texts.has(path)) return;
    const unit = UNITS.get(path);
    if (!unit) throw new Error(`there is no unit of shell at ${path}`);
    // Dependencies come first, since a unit's top-level code may use them.
    unit.needs.forEach(add);
    texts.set(path, unit.text);
  };
  [BASE_UNIT, ...words.flatMap((word) => UNIT_OF_FUNCTION.get(word) ?? [])].forEach(add);
  return [...texts.values()].join('\n');
}

function unitsIn(folder: string): string[] {
  return readdirSync(join(DRIVERS, folder), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.sh'))
    .map((file) => join(folder, file));
}

function readUnit(path: string): Unit {
  const text = readFileSync(join(DRIVERS, path), 'utf8');
  return {
    text,
    needs: text.match(/(?<=^# needs: ).+/gm)?.flatMap((line) => line.split(' ')) ?? [],
    functions: text.match(/^\w+(?=\(\))/gm) ?? [],
  };
}
