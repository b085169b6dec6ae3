import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';

const ROOT = join(import.meta.dirname, '../..');

const filesIn = (folder: string) =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' }).map((file) => join(folder, file));
const read = (file: string) => readFileSync(join(ROOT, file), 'utf8');
const proseOf = (page: string) => read(page).replace(/^ *```[^]*?^ *```/gm, '');
const captured = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, group]) => group);

const PAGES = [...readdirSync(ROOT), ...filesIn('docs')].filter((file) => file.endsWith('.md'));
const CODE = [...readdirSync(ROOT), ...['src', 'test', 'scripts', 'deploy'].flatMap(filesIn)].filter((file) =>
  /(\.(ts|js|sh|ya?ml|schema\.json)|^Dockerfile)$/.test(file),
);

/** As GitHub makes them from the headings. */
function anchorsOf(page: string): string[] {
  return captured(proseOf(page), /^#+ (.*)/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

function exists(file: string, anchor: string | undefined): boolean {
  return existsSync(join(ROOT, file)) && (anchor === undefined || anchorsOf(file).includes(anchor));
}

/** Each as `FILE: REFERENCE`. Finding none at all would mean that the pattern has gone stale. */
function broken(
  files: string[],
  referencesIn: (file: string) => string[],
  resolve: (file: string, path: string) => string,
): string[] {
  const references = files.flatMap((file) => referencesIn(file).map((reference) => ({ file, reference })));
  expect(references).not.toEqual([]);
  return references
    .filter(({ file, reference }) => {
      const [path, anchor] = reference.split('#');
      return !exists(resolve(file, path), anchor);
    })
    .map(({ file, reference }) => `${file}: ${reference}`);
}

const fromRoot = (_file: string, path: string) => path;

it('every relative link in a page leads to a file, and to a heading in it', () => {
  const linksIn = (page: string) => captured(proseOf(page), /\]\((?!https?:)([^)\s]+)\)/g);
  expect(broken(PAGES, linksIn, (page, path) => (path ? join(dirname(page), path) : page))).toEqual([]);
});

it('every source file that a page names exists', () => {
  // A worked example begins with the name of the file that it would add.
  const withoutNewFiles = (page: string) => read(page).replace(/```ts\n *\/\/ \S+/g, '');
  const pathsIn = (page: string) =>
    captured(withoutNewFiles(page), /(?<![\w/.-])((?:src|test|scripts)\/[\w./-]*\w)/g);
  expect(broken(PAGES, pathsIn, fromRoot)).toEqual([]);
});

it('every page that the code names exists', () => {
  const pagesIn = (file: string) => captured(read(file), /(?<![\w/.-])(docs\/[\w/-]+\.md(?:#[\w-]+)?)/g);
  expect(broken(CODE, pagesIn, fromRoot)).toEqual([]);
});
