// Runs the demo as a user does, on an embedded server of its own, and measures it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { embeddedEndpoint } from '../../src/worker/embedded/endpoint.ts';
import { endProcess } from '../../src/worker/local/process.ts';
import type { Endpoint } from '../../src/worker/temporal/endpoint.ts';
import { findTemporalProgram } from '../../src/worker/temporal/program.ts';

export const MAIN = join(import.meta.dirname, '../../dist/client/main.js');

/** `connect` works once a command has started the server. */
export async function inNewHome<Result>(
  work: (env: NodeJS.ProcessEnv, connect: () => Promise<[Client, Endpoint['options']]>) => Promise<Result>,
) {
  const home = mkdtempSync(join(tmpdir(), 'belay-scale-'));
  const server = () => JSON.parse(readFileSync(join(home, 'server.json'), 'utf8'));
  const env = {
    ...process.env,
    BELAY_HOME: home,
    BELAY_TEMPORAL_CLI: await findTemporalProgram(),
    TEMPORAL_ADDRESS: undefined,
    TEMPORAL_CONFIG_FILE: '/dev/null',
  };
  try {
    return await work(env, async () => {
      process.env.BELAY_HOME = home;
      const { options } = embeddedEndpoint(server());
      return [new Client({ connection: await Connection.connect(options) }), options];
    });
  } finally {
    for (const each of [server().proxy, server().janitor, server()]) if (each) await endProcess(each, 0);
    rmSync(home, { recursive: true });
  }
}

/** The demo's process holds its workers, its simulated clusters and its display. */
export async function runDemo(flags: string[], env: NodeJS.ProcessEnv) {
  const beganMs = performance.now();
  const demo = spawn(process.execPath, [MAIN, 'demo', ...flags, '--faults=none'], {
    env,
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  let peakKiB = 0;
  const watch = setInterval(() => {
    const [, kiB = 0] = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${demo.pid}/status`, 'utf8')) ?? [];
    peakKiB = Math.max(peakKiB, Number(kiB));
  }, 500);
  demo.once('exit', () => clearInterval(watch));
  const [status] = await once(demo, 'exit');
  if (status !== 0) throw new Error(`the demo ended with status ${status}`);
  return { totalMs: performance.now() - beganMs, peakKiB };
}

function largestPayloadIn(value: unknown): number {
  if (value instanceof Uint8Array) return value.length;
  return value && typeof value === 'object' ? Math.max(0, ...Object.values(value).map(largestPayloadIn)) : 0;
}

/** A node's history is read only where it is large enough to hold the largest payload so far. */
export async function measureHistories(client: Client) {
  const runs = [];
  for await (const run of client.workflow.list()) runs.push(run);
  let payloadBytes = 0;
  for (const { workflowId, runId, historySize = Infinity } of runs.sort(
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
