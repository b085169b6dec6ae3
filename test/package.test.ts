import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import ts from 'typescript';
import { expect, it } from 'vitest';

const ROOT = join(import.meta.dirname, '..');
const DIST = join(ROOT, 'dist');
const built = readdirSync(DIST, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.js'));
const isBundle = (file: string) => file.startsWith('libraries/');

// A checkout has the devDependencies too, so no other test would miss a package that an install lacks.
it('has as its dependencies just the packages that dist/ imports', () => {
  const imported = built
    .filter((file) => !isBundle(file) && file !== 'workflow-bundle.js')
    .flatMap((file) => ts.preProcessFile(readFileSync(join(DIST, file), 'utf8')).importedFiles)
    .flatMap(({ fileName }) => /^(?!\.|node:)(?:@[^/]+\/)?[^/]+/.exec(fileName) ?? []);
  const { dependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  expect(new Set(imported)).toEqual(new Set(Object.keys(dependencies)));
});

it('has bundled libraries that Node loads, each with its licenses', () => {
  const bundles = built.filter(isBundle).map((file) => join(DIST, file));
  expect(bundles).not.toEqual([]);
  for (const bundle of bundles) {
    const script = `console.log(Object.keys(await import('${pathToFileURL(bundle)}')).length)`;
    expect(Number(execFileSync(process.execPath, ['--input-type=module', '-e', script]))).toBeGreaterThan(0);
    expect(readFileSync(bundle.replace(/js$/, 'LICENSES.txt'), 'utf8')).toMatch(/copyright/i);
  }
});
