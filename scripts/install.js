// Installs the dependencies, unless those in node_modules are the ones that the lock file names.
import { join } from 'node:path';
import { ROOT, readIfPresent, run } from './checkout.js';

function packagesOf(lockFile) {
  return JSON.parse(readIfPresent(join(ROOT, lockFile)) ?? '{}').packages ?? {};
}

// npm writes this second lock file last, so an interrupted install counts as none.
const installed = packagesOf('node_modules/.package-lock.json');
const isStale = Object.entries(packagesOf('package-lock.json')).some(
  ([path, wanted]) => path !== '' && !wanted.optional && installed[path]?.version !== wanted.version,
);

if (isStale) {
  console.error('Installing dependencies');
  // No dependency needs its install script. Unlike `npm ci`, this leaves alone what is already right.
  const options = ['--no-save', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  // A global install from a git URL would pass its `--global` on to this npm.
  run('npm', ['install', '--global=false', ...options]);
}
