// npm run bench:scale -- [NODES...]: the demo with no faults, as a user runs it, on the embedded server.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { TUNING } from '../../src/worker/cluster-worker.ts';
import { embeddedEndpoint } from '../../src/worker/embedded/endpoint.ts';
import { endProcess } from '../../src/worker/local/process.ts';
import type { Endpoint } from '../../src/worker/temporal/endpoint.ts';
import { findTemporalProgram } from '../../src/worker/temporal/program.ts';

const MAIN = join(import.meta.dirname, '../../dist/client/main.js');
const STATUS_EVERY_MS = 15_000;
const IDLE_CALLS = 5;
const BARE = { children: 300, atOnce: 50 };
const MOST_PAYLOAD_BYTES = 512 * 1024;

Runtime.install({ logger: new DefaultLogger('ERROR') });
const BELAY_TEMPORAL_CLI = await findTemporalProgram();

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

/** The demo's process holds its worker, its simulated cluster and its display. */
async function runDemo(nodes: number, env: NodeJS.ProcessEnv) {
  const beganMs = performance.now();
  const demo = spawn(process.execPath, [MAIN, 'demo', `--nodes=${nodes}`, '--faults=none'], {
    env,
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const ended = once(demo, 'exit').then(([status]) => ({ status, totalMs: performance.now() - beganMs }));
  const statusMs: number[] = [];
  let peakKiB = 0;
  const watch = setInterval(() => {
    const [, kiB = 0] = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${demo.pid}/status`, 'utf8')) ?? [];
    peakKiB = Math.max(peakKiB, Number(kiB));
  }, 500);
  demo.once('exit', () => clearInterval(watch));
  while (!(await Promise.race([ended, sleep(STATUS_EVERY_MS)]))) {
    const askedMs = performance.now();
    const stdout = await askStatus(env);
    statusMs.push(performance.now() - askedMs);
    process.stderr.write(
      `${/\d+\/\d+ nodes/.exec(stdout)?.[0]}, status in ${statusMs.at(-1).toFixed(0)} ms, ${peakKiB >> 10} MiB\n`,
    );
  }
  const { status, totalMs } = await ended;
  if (status !== 0) throw new Error(`the demo ended with status ${status}`);
  return { totalMs, peakKiB, statusMs: statusMs.sort((a, b) => a - b) };
}

function largestPayloadIn(value: unknown): number {
  if (value instanceof Uint8Array) return value.length;
  return value && typeof value === 'object' ? Math.max(0, ...Object.values(value).map(largestPayloadIn)) : 0;
}

/** A node's history is read only where it is large enough to hold the largest payload so far. */
async function measureHistories(client: Client) {
  const runs = [];
  for await (const run of client.workflow.list()) runs.push(run);
  let payloadBytes = 0;
  for (const { workflowId, runId, historySize = MOST_PAYLOAD_BYTES } of runs.sort(
    (a, b) => b.historySize - a.historySize,
  )) {
    if (historySize <= payloadBytes) break;
    payloadBytes = Math.max(
      payloadBytes,
      largestPayloadIn(await client.workflow.getHandle(workflowId, runId).fetchHistory()),
    );
  }
  return { events: Math.max(...runs.map(({ historyLength }) => historyLength)), payloadBytes };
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

async function measure(nodes: number) {
  const home = mkdtempSync(join(tmpdir(), 'belay-scale-'));
  const server = () => JSON.parse(readFileSync(join(home, 'server.json'), 'utf8'));
  try {
    const env = {
      ...process.env,
      BELAY_HOME: home,
      BELAY_TEMPORAL_CLI,
      TEMPORAL_ADDRESS: undefined,
      TEMPORAL_CONFIG_FILE: '/dev/null',
    };
    const { totalMs, peakKiB, statusMs } = await runDemo(nodes, env);
    const idleMs: number[] = [];
    while (idleMs.length < IDLE_CALLS) {
      const askedMs = performance.now();
      await askStatus(env);
      idleMs.push(performance.now() - askedMs);
    }
    process.env.BELAY_HOME = home;
    const { options } = embeddedEndpoint(server());
    const client = new Client({ connection: await Connection.connect(options) });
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
  } finally {
    for (const each of [server().proxy, server().janitor, server()]) if (each) await endProcess(each, 0);
    rmSync(home, { recursive: true });
  }
}

for (const nodes of process.argv.length > 2 ? process.argv.slice(2).map(Number) : [500, 5000]) {
  console.log(`${nodes} nodes`);
  console.table(await measure(nodes));
}
