// Vitest's global setup: a fresh dist/, and one real Temporal server, in memory, for the whole run.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Connection } from '@temporalio/client';
import getPort from 'get-port';
import type { TestProject } from 'vitest/node';
import { SEARCH_ATTRIBUTES } from '../../src/domain/rollout/workflow.ts';
import { LOOPBACK, devServerArguments } from '../../src/worker/temporal/dev-server.ts';
import { findTemporalProgram } from '../../src/worker/temporal/program.ts';

declare module 'vitest' {
  interface ProvidedContext {
    temporalAddress: string;
    temporalUi: string;
  }
}

const START_TIMEOUT_MS = 60_000;

export default async function setup(project: TestProject) {
  execFileSync(process.execPath, ['scripts/build.js'], { stdio: 'inherit' });

  // No test may reach the Temporal service that the developer's own settings name.
  for (const name of Object.keys(process.env)) {
    if (name.startsWith('TEMPORAL_')) Reflect.deleteProperty(process.env, name);
  }
  process.env.TEMPORAL_CONFIG_FILE = '/dev/null';

  const program = await findTemporalProgram();
  const port = await getPort({ host: LOOPBACK });
  const uiPort = await getPort({ host: LOOPBACK });
  const server = spawn(program, devServerArguments({ port, uiPort }), { stdio: 'ignore' });
  const exited = once(server, 'exit');
  process.once('exit', () => server.kill('SIGKILL'));

  const address = `${LOOPBACK}:${port}`;
  await untilServing(address);
  project.provide('temporalAddress', address);
  project.provide('temporalUi', `http://${LOOPBACK}:${uiPort}`);

  return async () => {
    server.kill('SIGKILL');
    await exited;
  };
}

async function untilServing(address: string) {
  const endMs = Date.now() + START_TIMEOUT_MS;
  for (;;) {
    const connection = Connection.lazy({ address, interceptors: [] });
    try {
      // The server registers search attributes only after it has begun to answer.
      const { customAttributes } = await connection.withDeadline(endMs, () =>
        connection.operatorService.listSearchAttributes({ namespace: 'default' }),
      );
      if (Object.values(SEARCH_ATTRIBUTES).every((name) => name in customAttributes)) return;
      throw new Error('its search attributes are missing');
    } catch (cause) {
      if (Date.now() > endMs) throw new Error("the tests' Temporal server did not start", { cause });
    } finally {
      await connection.close();
    }
    await sleep(100);
  }
}
