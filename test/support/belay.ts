import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const MAIN = fileURLToPath(new URL('../../dist/client/main.js', import.meta.url));

/** What the built command prints. It rejects with the status as `code`. */
export async function belay(...args: string[]) {
  return (await promisify(execFile)(process.execPath, [MAIN, ...args], { maxBuffer: 2 ** 26 })).stdout;
}
