import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { onTestFinished } from 'vitest';
import { builtPath } from '../../src/worker/built.ts';
import type { LogEntry } from '../../src/worker/monitoring/log.ts';

/** The built command, with the test's environment. It is killed with the test. */
export function belay(...args: string[]) {
  const child = spawn(process.execPath, [builtPath('client/main.js'), ...args], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let log = '';
  child.stderr.on('data', (chunk) => (log += chunk));
  const status = once(child, 'close').then(([code]) => code as number | null);
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await status;
  });
  return {
    child,
    status,
    log: () => log.replace(/\s+/g, ' '),
    /** Throws if any whole line is not JSON. */
    entries: () =>
      log
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line) as LogEntry & { time: string }),
    async get(path: string) {
      const response = await fetch(`${/healthz at (http:[^\s"]+)/.exec(log)?.[1]}${path}`);
      return { status: response.status, body: await response.text() };
    },
  };
}
