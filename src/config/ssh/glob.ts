/** The paths of an Include, as glob(3) finds them. Node 20 has no glob. */
import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

const PIECE = /\[([!^]?)(\]?(?:\[:\w+:\]|[^\]]){0,255})\]|./gsu;
const CLASSES: Record<string, string | undefined> = {
  alnum: 'a-zA-Z0-9',
  alpha: 'a-zA-Z',
  blank: ' \t',
  digit: '0-9',
  graph: '!-~',
  lower: 'a-z',
  print: ' -~',
  punct: '!-/:-@[-`{-~',
  space: ' \t-\r',
  upper: 'A-Z',
  xdigit: '0-9a-fA-F',
};

export function filesMatching(pattern: string): string[] {
  return pathsMatching(pattern).filter((path) => namesIn(path) === undefined);
}

function pathsMatching(pattern: string): string[] {
  if (!/[*?[]/.test(pattern)) return existsSync(pattern) ? [pattern] : [];
  const last = basename(pattern);
  return pathsMatching(dirname(pattern)).flatMap((folder) =>
    (namesIn(folder) ?? [])
      .filter((name) => matches(last, name) && (last.startsWith('.') || !name.startsWith('.')))
      .sort()
      .map((name) => join(folder, name))
      .filter((path) => existsSync(path)),
  );
}

/** Keeps every length of the name that the pieces so far can match, so no pattern makes it backtrack. */
function matches(pattern: string, name: string): boolean {
  const letters = Array.from(name);
  let lengths = [0];
  for (const [piece, negation, set] of pattern.matchAll(PIECE)) {
    const [shortest] = lengths;
    if (shortest === undefined) return false;
    const takes = (letter: string): boolean =>
      set === undefined ? piece === '?' || piece === letter : isIn(set, letter) === !negation;
    lengths =
      piece === '*'
        ? Array.from({ length: letters.length - shortest + 1 }, (_, more) => shortest + more)
        : lengths.filter((at) => letters.slice(at, at + 1).some(takes)).map((at) => at + 1);
  }
  return lengths.includes(letters.length);
}

function isIn(set: string, letter: string): boolean {
  const ranges = set.replace(/\[:(\w+):\]/g, (_, name: string) => CLASSES[name] ?? '');
  return [...ranges.matchAll(/(.)(?:-(.))?/gsu)].some(
    ([, from = '', to = from]) => from <= letter && letter <= to,
  );
}

/** Undefined if the path is not a folder. */
function namesIn(path: string): string[] | undefined {
  try {
    return readdirSync(path);
  } catch {
    return undefined;
  }
}
