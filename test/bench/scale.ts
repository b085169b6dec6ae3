// npm run bench:scale -- [NODES...]: the demo with no faults, as a user runs it, on the embedded server.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { TUNING } from '../../src/worker/cluster-worker.ts';
import type { Endpoint } from '../../src/worker/temporal/endpoint.ts';
import { inNewHome, MAIN, measureHistories, runDemo } from './demo.ts';

const STATUS_EVERY_MS = 15_000;
const IDLE_CALLS = 5;
const BARE = { children: 300, atOnce: 50 };

Runtime.install({ logger: new DefaultLogger('ERROR') });

/** In a session of its own, as from a second terminal: Linux shares the processors out by session. */
async function askStatus(env: NodeJS.ProcessEnv) {
  const command = spawn(process.execPath, [MAIN, 'status'], {
    env,
    detached: true,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [stdout, [status]] = await Promise.all([text(command.stdout), once(command, 'close')]);
  if (status !== 0) throw new Error(`belay status ended with status ${status}`);
  return stdout;
}

async function runAndAsk(nodes: number, env: NodeJS.ProcessEnv) {
  const ended = runDemo([`--nodes=${nodes}`], env);
  const statusMs: number[] = [];
  while (!(await Promise.race([ended, sleep(STATUS_EVERY_MS)]))) {
    const askedMs = performance.now();
    const stdout = await askStatus(env);
    statusMs.push(performance.now() - askedMs);
    process.stderr.write(
      `${/\d+\/\d+ nodes/.exec(stdout)?.[0]}, status in ${statusMs.at(-1).toFixed(0)} ms\n`,
    );
  }
  return { ...(await ended), statusMs: statusMs.sort((a, b) => a - b) };
}

async function bareChildMs(client: Client, options: Endpoint['options']) {
  const connection = await NativeConnection.connect(options);
  const workflowsPath = join(import.meta.dirname, 'bare-workflows.ts');
  const activities = { nothing: async () => undefined };
  const worker = await Worker.create({ ...TUNING, connection, taskQueue: 'bare', workflowsPath, activities });
  const tookMs = await worker.runUntil(async () => {
    const beganMs = performance.now();
    await client.workflow.execute('bareParent', {
      workflowId: 'bare',
      taskQueue: 'bare',
      args: [BARE.children, BARE.atOnce],
    });
    return performance.now() - beganMs;
  });
  await connection.close();
  return tookMs / BARE.children;
}

function measure(nodes: number) {
  return inNewHome(async (env, connect) => {
    const { totalMs, peakKiB, statusMs } = await runAndAsk(nodes, env);
    const idleMs: number[] = [];
    while (idleMs.length < IDLE_CALLS) {
      const askedMs = performance.now();
      await askStatus(env);
      idleMs.push(performance.now() - askedMs);
    }
    const [client, options] = await connect();
    const { events, payloadBytes } = await measureHistories(client);
    const bareMs = await bareChildMs(client, options);
    await client.connection.close();
    return {
      'total s': Math.round(totalMs / 1000),
      'ms a node': Math.round(totalMs / nodes),
      'ms a bare child': Math.round(bareMs),
      'a node in bare children': Number((totalMs / nodes / bareMs).toFixed(2)),
      'most events in a run': events,
      'largest payload KiB': Math.round(payloadBytes / 1024),
      'peak MiB': peakKiB >> 10,
      'median status ms': Math.round(statusMs[statusMs.length >> 1]),
      'slowest status ms': Math.round(statusMs.at(-1)),
      'slowest status afterwards ms': Math.round(Math.max(...idleMs)),
    };
  });
}

for (const nodes of process.argv.length > 2 ? process.argv.slice(2).map(Number) : [500, 5000]) {
  console.log(`${nodes} nodes`);
  console.table(await measure(nodes));
}
