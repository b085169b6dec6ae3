import { spawnSync } from 'node:child_process';

/** For tests that are skipped without a program. .ci/run installs them all. */
export const lacks = (program: string) => spawnSync('sh', ['-c', 'command -v "$0"', program]).status !== 0;
