// `belay worker`: serves every open upgrade whose cluster this machine can reach.
import { writeFileSync } from 'node:fs';
import { homePath } from '../config/home.ts';
import { messageOf } from '../domain/errors.ts';
import type { Access } from '../domain/spec.ts';
import { type TemporalLink, openLink } from './link.ts';
import { isRunning } from './local/process.ts';
import { pause } from './local/wait.ts';
import { type Shift, attend } from './standing/attend.ts';
import { withoutRepeats } from './standing/repeats.ts';
import { briefly, explain } from './temporal/connection.ts';
import { openUpgrades } from './temporal/lookups.ts';

const LOOK_INTERVAL_MS = 2_000;
const STOP_SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/** Runs until SIGINT or SIGTERM. Only at the start is a service that gives no answer an error. */
export async function runStandingWorker(overrides: Access, log: (line: string) => void): Promise<void> {
  homePath(); // Snapshots land there, so a folder that cannot be made is an error now.
  let link: TemporalLink | undefined = await openLink();

  const stopping = new AbortController();
  const stop = (): void => stopping.abort();
  // Once only, so that a second Ctrl-C ends the process at once.
  for (const name of STOP_SIGNALS) process.once(name, stop);
  try {
    const logFailure = withoutRepeats(log);
    while (link) {
      await watch({ link, overrides, log, signal: stopping.signal });
      await link.close();
      link = await reopen(stopping.signal, logFailure);
    }
  } finally {
    for (const name of STOP_SIGNALS) process.off(name, stop);
    await link?.close();
  }
}

/** Returns when told to stop, or when an embedded server has ended. Any other service is waited for. */
async function watch(shift: Shift): Promise<void> {
  const { link, log } = shift;
  const { endpoint, client, server } = link;
  const ending = new AbortController();
  const signal = AbortSignal.any([shift.signal, ending.signal]);
  const attended = new Map<string, Promise<unknown>>();
  const served = new Set<string>();
  const report = withoutRepeats(log);

  while (!signal.aborted && (!server || isRunning(server))) {
    try {
      const upgrades = await briefly(client, () => openUpgrades(client));
      // For a container's health check, which can go by the file's time.
      writeFileSync(homePath('last-contact'), `${new Date().toISOString()}\n`);
      report(`watching for upgrades at ${endpoint.options.address}, namespace ${endpoint.namespace}`);
      for (const upgrade of upgrades) {
        if (attended.has(upgrade.id)) continue;
        const attending = attend({ ...shift, signal }, upgrade, served);
        attended.set(
          upgrade.id,
          attending.finally(() => attended.delete(upgrade.id)),
        );
      }
    } catch (error) {
      report(`${explain(endpoint, error).message}; waiting for it`);
    }
    await pause(LOOK_INTERVAL_MS, signal);
  }
  ending.abort();
  await Promise.all(attended.values());
}

async function reopen(signal: AbortSignal, log: (line: string) => void): Promise<TemporalLink | undefined> {
  while (!signal.aborted) {
    try {
      return await openLink();
    } catch (error) {
      log(`${messageOf(error)}; trying again`);
      await pause(LOOK_INTERVAL_MS, signal);
    }
  }
  return undefined;
}
