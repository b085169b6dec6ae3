import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { expect, it } from 'vitest';

const ROOT = join(import.meta.dirname, '..');

/** Counts `import type` too, which ESLint's rule against cycles passes over. */
function importsIn(file: string, text: string): string[] {
  return ts
    .preProcessFile(text)
    .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
    .map(({ fileName }) => join(dirname(file), fileName));
}

function cyclesIn(sources: Map<string, string>): string[] {
  const cycles: string[] = [];
  const visited = new Set<string>();
  function visit(file: string, importers: string[]): void {
    const start = importers.indexOf(file);
    if (start >= 0) cycles.push([...importers.slice(start), file].join(' -> '));
    if (visited.has(file)) return;
    visited.add(file);
    for (const imported of importsIn(file, sources.get(file) ?? '')) visit(imported, [...importers, file]);
  }
  for (const file of sources.keys()) visit(file, []);
  return cycles;
}

it('finds a cycle that goes through a type import', () => {
  const sources = new Map([
    ['a/one.ts', "import { two } from '../b/two.ts';"],
    ['b/two.ts', "import type { One } from '../a/one.ts';"],
  ]);
  expect(cyclesIn(sources)).toEqual(['a/one.ts -> b/two.ts -> a/one.ts']);
});

it.each(['src', 'test'])('%s has no import cycle', (folder) => {
  const files = readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts'))
    .map((file) => join(folder, file));
  expect(files).not.toEqual([]);
  expect(cyclesIn(new Map(files.map((file) => [file, readFileSync(join(ROOT, file), 'utf8')])))).toEqual([]);
});
