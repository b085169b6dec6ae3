// Brings dist/ up to date with src/. Another process may build or run belay meanwhile. So one build runs at a
// time, in .build/, and moves its files in by renames: no file in dist/ is ever missing or half written.
import { chmodSync, cpSync, existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { ROOT, digestOf, filesIn, readIfPresent, run } from './checkout.js';
import { LIBRARIES_FOLDER, bundleLibraries, importBundledLibraries } from './libraries.js';
import { withLock } from './lock.js';

const SRC = join(ROOT, 'src');
const DIST = join(ROOT, 'dist');
const WORK = join(ROOT, '.build');
const DRAFT = join(WORK, 'draft');
const BUNDLE = 'workflow-bundle.js';
const STAMP = '.built-from.json';
const TOOLCHAIN = [
  'package.json',
  'package-lock.json',
  'tsconfig.json',
  'scripts/build.js',
  'scripts/libraries.js',
];

await withLock(join(WORK, 'lock'), async () => {
  const sources = filesIn(SRC).map((file) => `src/${file}`);
  const workflowSources = sources.filter((file) => /^src\/(domain|workflows)\//.test(file));
  const wanted = {
    all: digestOf([...TOOLCHAIN, ...sources]),
    [BUNDLE]: digestOf([...TOOLCHAIN, ...workflowSources]),
    [LIBRARIES_FOLDER]: digestOf(TOOLCHAIN),
  };
  const built = JSON.parse(readIfPresent(join(DIST, STAMP)) ?? '{}');
  if (built.all === wanted.all) return;

  console.error('Building belay');
  rmSync(DRAFT, { recursive: true, force: true });
  compile();
  importBundledLibraries(DRAFT);
  copyShellFiles();
  for (const [part, make] of [
    [BUNDLE, bundleWorkflows],
    [LIBRARIES_FOLDER, () => bundleLibraries(DRAFT)],
  ]) {
    const isCurrent = built[part] === wanted[part] && existsSync(join(DIST, part));
    if (isCurrent) cpSync(join(DIST, part), join(DRAFT, part), { recursive: true });
    else await make();
  }
  publish();
  writeFileSync(join(DRAFT, STAMP), JSON.stringify(wanted));
  renameSync(join(DRAFT, STAMP), join(DIST, STAMP));
});

/** Skips type checks, so that starting belay does not wait for them. `npm run lint` checks the types. */
function compile() {
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  run(process.execPath, [tsc, '--noCheck', '--outDir', DRAFT]);
  chmodSync(join(DRAFT, 'client/main.js'), 0o755);
}

function copyShellFiles() {
  for (const file of filesIn(SRC)) {
    if (file.endsWith('.sh')) cpSync(join(SRC, file), join(DRAFT, file));
  }
}

/** A bundle runs only on the SDK version that made it, which is why package.json pins that exactly. */
async function bundleWorkflows() {
  const { DefaultLogger, bundleWorkflowCode } = await import('@temporalio/worker');
  const { code } = await bundleWorkflowCode({
    workflowsPath: join(SRC, 'workflows/index.ts'),
    logger: new DefaultLogger('WARN'),
  });
  writeFileSync(join(DRAFT, BUNDLE), code);
}

/** Moves the draft into dist/. The stamp is removed first, so that an interrupted build is redone. */
function publish() {
  const files = filesIn(DRAFT);
  rmSync(join(DIST, STAMP), { force: true });
  for (const file of files) {
    mkdirSync(dirname(join(DIST, file)), { recursive: true });
    renameSync(join(DRAFT, file), join(DIST, file));
  }
  for (const file of filesIn(DIST)) {
    if (!files.includes(file)) rmSync(join(DIST, file));
  }
}
