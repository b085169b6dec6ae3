// An owner's upgrade of a simulated cluster, on the embedded server.
import { readFileSync } from 'node:fs';
import { expect, onTestFinished, vi } from 'vitest';
import { startUpgrade } from '../../../src/client/upgrades/start.ts';
import type { Spec } from '../../../src/domain/spec.ts';
import type { ServerRecord } from '../../../src/worker/embedded/layout.ts';
import { LONG_POLL, type StateFolder } from '../state-folder.ts';
import { connect, simulatedUpgrade } from '../upgrades.ts';

export const NO_NAMESPACES =
  '#!/bin/sh\necho "unshare: write failed /proc/self/uid_map: Operation not permitted" >&2\nexit 1\n';

/** As on Ubuntu 24.04. */
export function forbidNamespaces(folder: StateFolder) {
  folder.write('unshare', NO_NAMESPACES);
  vi.stubEnv('PATH', `${folder.scratch}:${process.env.PATH}`);
}

/** Any account can read this from the process list. */
export function innerAddressOf({ pid }: ServerRecord) {
  return `127.0.0.1:${/--port=(\d+)/.exec(readFileSync(`/proc/${pid}/cmdline`, 'utf8'))[1]}`;
}

export async function ownersUpgrade(tuning: Partial<Spec> = {}) {
  const temporal = await connect();
  const { site, open, spec, plan } = await simulatedUpgrade();
  let worker: { stop(): Promise<void> };
  const serve = async () => void (worker = await temporal.service.serve(plan.cluster, open));
  const stopWorker = () => worker?.stop();
  onTestFinished(stopWorker);
  const reader = await startUpgrade(temporal, { plan, spec: { ...spec, ...tuning } });
  const status = async () => (await reader.read()).status;

  return {
    id: reader.id,
    temporal,
    site,
    open,
    reader,
    serve,
    stopWorker,
    status,
    handle: temporal.service.client.workflow.getHandle(reader.id),
    reaches: (state: string) => expect.poll(async () => (await status()).state, LONG_POLL).toBe(state),
    /** The verbs of the commands that the workflow has taken in. */
    commands: async () => (await reader.read()).rollout.orders.map(({ verb }) => verb),
  };
}
