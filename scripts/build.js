// Brings dist/ up to date with src/. Others may build or run belay meanwhile: builds take turns, and each
// is made aside and moved in by renames, so that no file is ever missing or half written.
import { chmodSync, cpSync, existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { ROOT, digestOf, filesIn, readIfPresent, run } from './checkout.js';
import { inTurn } from './turns.js';

const SRC = join(ROOT, 'src');
const DIST = join(ROOT, 'dist');
const WORK = join(ROOT, '.build');
const DRAFT = join(WORK, 'draft');
const BUNDLE = 'workflow-bundle.js';
const STAMP = '.built-from.json';
const TOOLCHAIN = ['package.json', 'package-lock.json', 'tsconfig.json', 'scripts/build.js'];

await inTurn(join(WORK, 'turns'), async () => {
  const sources = filesIn(SRC).map((file) => `src/${file}`);
  const workflowSources = sources.filter((file) => /^src\/(domain|workflows)\//.test(file));
  const wanted = {
    all: digestOf([...TOOLCHAIN, ...sources]),
    workflows: digestOf([...TOOLCHAIN, ...workflowSources]),
  };
  const built = JSON.parse(readIfPresent(join(DIST, STAMP)) ?? '{}');
  if (built.all === wanted.all) return;

  console.error('Building belay');
  rmSync(DRAFT, { recursive: true, force: true });
  compile();
  copyShellFiles();
  if (built.workflows === wanted.workflows && existsSync(join(DIST, BUNDLE))) {
    cpSync(join(DIST, BUNDLE), join(DRAFT, BUNDLE));
  } else {
    await bundleWorkflows();
  }
  publish();
  writeFileSync(join(DRAFT, STAMP), JSON.stringify(wanted));
  renameSync(join(DRAFT, STAMP), join(DIST, STAMP));
});

/** Types are checked by `npm run lint`, so that nobody waits for that to run belay. */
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

/** The stamp goes first, so that a build killed here counts as none. */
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
