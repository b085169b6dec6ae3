// `belay worker`: serves every open upgrade whose cluster this machine can reach, and the fleet rollouts.
import { writeFileSync } from 'node:fs';
import { homePath } from '../../config/home.ts';
import { asEvidence } from '../../domain/diagnosis/evidence.ts';
import { messageOf } from '../../domain/errors.ts';
import type { Access } from '../../domain/spec.ts';
import { type TemporalLink, openLink } from '../link.ts';
import { isRunning } from '../local/process.ts';
import { pause } from '../local/wait.ts';
import { Health } from '../monitoring/health.ts';
import type { Log } from '../monitoring/log.ts';
import { Metrics } from '../monitoring/metrics.ts';
import { sdkWarningsTo } from '../monitoring/sdk-warnings.ts';
import { type ListenAddress, serveMonitoring } from '../monitoring/server.ts';
import { installRuntime } from '../sdk-log.ts';
import { briefly, explain } from '../temporal/connection.ts';
import { configuredEndpoint } from '../temporal/endpoint.ts';
import { openFleets, openPlans, openUpgrades } from '../temporal/lookups.ts';
import { withoutCredentials } from '../temporal/redact.ts';
import { withoutRepeats } from './repeats.ts';
import { serveFleet } from './serve-fleet.ts';
import { LOOK_INTERVAL_MS, type WorkerContext, serveUpgrade } from './serve-upgrade.ts';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM'] as const;

interface LongRunningOptions {
  overrides: Access;
  /** Where to serve /metrics and /healthz. */
  listen?: ListenAddress;
  log: Log;
}

/** The part of WorkerContext that survives a reconnect to Temporal. */
type ProcessContext = Omit<WorkerContext, 'link' | 'signal'>;

/** Runs until SIGINT or SIGTERM. An unreachable Temporal service is an error only at the start. */
export async function runLongRunningWorker(options: LongRunningOptions): Promise<void> {
  homePath(); // Fail now if the state folder, which holds the etcd snapshots, cannot be created.
  const { overrides, listen } = options;
  const log = withoutSecrets(options.log);
  installRuntime(sdkWarningsTo(log));

  const served = new Set<string>();
  const health = new Health();
  const metrics = new Metrics(health, served);
  const server = listen && (await serveMonitoring(listen, health, metrics));
  if (server) log({ level: 'info', message: `serving /metrics and /healthz at ${server.url}` });
  try {
    await work({ overrides, log, served, health, metrics });
  } finally {
    server?.close();
  }
}

function withoutSecrets(log: Log): Log {
  const endpoint = configuredEndpoint();
  return ({ level, message, ...fields }) => {
    log({
      level,
      message: asEvidence(endpoint ? withoutCredentials(endpoint, message) : message),
      ...fields,
    });
  };
}

async function work(context: ProcessContext): Promise<void> {
  let link: TemporalLink | undefined = await openLink();

  const stopping = new AbortController();
  const stop = (): void => stopping.abort();
  // `once`, so a second Ctrl-C ends the process immediately.
  for (const name of STOP_SIGNALS) process.once(name, stop);
  try {
    while (link) {
      await watch({ ...context, link, signal: stopping.signal });
      await link.close();
      link = await reopen(context, stopping.signal);
    }
  } finally {
    for (const name of STOP_SIGNALS) process.off(name, stop);
    await link?.close();
  }
}

/** Returns on a stop signal, or when an embedded server has exited. Waits out an outage of any other service. */
async function watch(context: WorkerContext): Promise<void> {
  const { link, log, health, metrics } = context;
  const { endpoint, client, server } = link;
  const ending = new AbortController();
  const signal = AbortSignal.any([context.signal, ending.signal]);
  const servedUpgrades = new Map<string, Promise<unknown>>();
  const report = withoutRepeats(log);
  const begin = (id: string, serve: () => Promise<void>): void => {
    if (!servedUpgrades.has(id))
      servedUpgrades.set(
        id,
        serve().finally(() => servedUpgrades.delete(id)),
      );
  };

  while (!signal.aborted && (!server || isRunning(server))) {
    try {
      const [upgrades, plans, fleets] = await briefly(client, () =>
        Promise.all([openUpgrades(client), openPlans(client), openFleets(client)]),
      );
      health.noteAnswer();
      metrics.noteUpgrades(upgrades);
      // A container's health check can read this file's modification time.
      writeFileSync(homePath('last-contact'), `${new Date().toISOString()}\n`);
      const message = `watching for upgrades at ${endpoint.options.address}, namespace ${endpoint.namespace}`;
      report({ level: 'info', message });
      for (const each of [...upgrades, ...plans])
        begin(each.id, () => serveUpgrade({ ...context, signal }, each));
      for (const fleet of fleets) begin(fleet.id, () => serveFleet({ ...context, signal }, fleet));
    } catch (error) {
      const { message } = explain(endpoint, error);
      health.noteFailure(message);
      report({ level: 'warn', message: `${message}; waiting for it` });
    }
    await pause(LOOK_INTERVAL_MS, signal);
  }
  ending.abort();
  await Promise.all(servedUpgrades.values());
}

async function reopen(
  { log, health }: ProcessContext,
  signal: AbortSignal,
): Promise<TemporalLink | undefined> {
  const report = withoutRepeats(log);
  while (!signal.aborted) {
    try {
      return await openLink();
    } catch (error) {
      health.noteFailure(messageOf(error));
      report({ level: 'warn', message: `${messageOf(error)}; trying again` });
      await pause(LOOK_INTERVAL_MS, signal);
    }
  }
  return undefined;
}
