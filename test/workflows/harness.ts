// The real workflows and activities, on a real Temporal server, against the simulator.
import { randomUUID } from 'node:crypto';
import { Worker } from '@temporalio/worker';
import { expect, onTestFinished, vi } from 'vitest';
import { createActivities } from '../../src/activities/index.ts';
import { examineCluster } from '../../src/activities/operations/repair/plan.ts';
import { planUpgrade } from '../../src/activities/operations/upgrade/plan.ts';
import { startUpgrade } from '../../src/client/upgrades/start.ts';
import { withTemporal } from '../../src/client/upgrades/temporal.ts';
import { readSecret } from '../../src/config/secrets.ts';
import type { Status, UpgradeState } from '../../src/domain/rollout/status.ts';
import {
  HISTORY_FORMAT,
  STATUS_QUERY,
  taskQueueOf,
  WORKFLOW_TYPES,
} from '../../src/domain/rollout/workflow.ts';
import { DEFAULT_SPEC, type Access, type Spec } from '../../src/domain/spec.ts';
import { integrationsOf } from '../../src/drivers/integrations/integrations.ts';
import { simulatedDrivers } from '../../src/simulator/drivers.ts';
import { Site, type SiteShape } from '../../src/simulator/site.ts';
import { useTemporal, workflowBundle } from '../support/temporal.ts';

export const FROM = '1.33.4';
export const TO = '1.34.3';

export const RKE = {
  shape: { kind: 'rke', workers: 1, runtime: { name: 'docker', version: '20.10.24' } },
  spec: { rkeVersion: `v${TO}-rancher1-1` },
} as const;
export const IMAGES = {
  shape: { kind: 'immutable', workers: 1 },
  spec: { image: { stage: 'stage', back: 'back' } },
} as const;

export const { address, client, nativeConnection } = await useTemporal();

/** Hooks, gates and webhooks are the real thing. */
const integrations = (signal: AbortSignal) =>
  integrationsOf({ readSecret, secrets: [], variables: {} }, signal);

type Tuning = Partial<Omit<Spec, 'deadlinesMs'>> & { deadlinesMs?: Partial<Spec['deadlinesMs']> };

export function eventually<Result>(check: () => Result | Promise<Result>) {
  return vi.waitFor(check, { timeout: 80_000, interval: 50 });
}

/** Runs a Temporal worker on the owner's task queue. Returns the function that stops it. */
export async function runWorker(owner: { uid: string }, activities: object) {
  const worker = await Worker.create({
    connection: nativeConnection,
    taskQueue: taskQueueOf(owner),
    workflowBundle,
    activities,
    maxHeartbeatThrottleInterval: '100ms',
    stickyQueueScheduleToStartTimeout: '1s',
  });
  const running = worker.run();
  return () => {
    worker.shutdown();
    return running;
  };
}

export class Stage {
  readonly site: Site;
  private stopWorker?: () => Promise<void>;

  constructor(shape: Partial<SiteShape> = {}) {
    this.site = new Site({
      controlPlanes: 1,
      workers: 2,
      version: FROM,
      runtime: { name: 'containerd', version: '1.7.24' },
      beatMs: 0,
      ...shape,
    });
    onTestFinished(() => this.stop());
  }

  node(name: string) {
    return this.site.machine(name);
  }

  /** What was done to a node, in order. */
  changesOn(name: string) {
    return this.site.changes.flatMap((change) => (change.startsWith(`${name} `) ? change.split(' ')[1] : []));
  }

  get versions() {
    return [...this.site.machines.values()].map(({ kubelet }) => kubelet?.version);
  }

  get cordoned() {
    return [...this.site.machines.values()].filter((node) => node.unschedulable).map(({ name }) => name);
  }

  until(change: string) {
    return eventually(() => expect(this.site.changes).toContain(change));
  }

  async serve(open = simulatedDrivers(this.site, integrations)) {
    this.stopWorker = await runWorker(this.site, createActivities(open));
  }

  async stop() {
    await this.stopWorker?.();
    this.stopWorker = undefined;
  }

  /** What `doctor --fix` starts. */
  repair(tuning: Tuning = {}) {
    return this.start({ to: undefined, ...tuning }, undefined, examineCluster);
  }

  /** As the command line starts one, so that the command line can read it. */
  async launch(tuning: Tuning = {}, access?: Access) {
    const { plan, spec } = await this.prepare(tuning, planUpgrade);
    vi.stubEnv('TEMPORAL_ADDRESS', address);
    onTestFinished(() => void vi.unstubAllEnvs());
    return new Upgrade((await withTemporal((temporal) => startUpgrade(temporal, { plan, spec, access }))).id);
  }

  private async prepare(tuning: Tuning, look: typeof planUpgrade) {
    const deadlinesMs = { ...DEFAULT_SPEC.deadlinesMs, ...tuning.deadlinesMs };
    const spec: Spec = { ...DEFAULT_SPEC, to: TO, pollIntervalMs: 20, settleMs: 0, ...tuning, deadlinesMs };
    const drivers = simulatedDrivers(this.site)(new AbortController().signal);
    const { plan } = await look(drivers, spec, { takeOver: true, onProgress: () => undefined });
    if (!this.stopWorker) await this.serve();
    return { plan, spec };
  }

  async start(tuning: Tuning = {}, takeOverFrom?: string, look = planUpgrade) {
    const { plan, spec } = await this.prepare(tuning, look);
    const id = `test-${randomUUID()}`;
    await client.workflow.start(WORKFLOW_TYPES.cluster, {
      workflowId: id,
      taskQueue: taskQueueOf(this.site),
      args: [{ format: HISTORY_FORMAT, plan, spec, startedBy: 'test', takeOverFrom }],
    });
    return new Upgrade(id);
  }

  expectNoMark() {
    expect(this.site.lease).toBeUndefined();
    for (const { name, mark, owner, staged, isAvoided, isKeptFromScaleDown } of this.site.machines.values()) {
      expect([name, mark, owner, staged.size, isAvoided]).toEqual([name, undefined, undefined, 0, false]);
      expect([name, isKeptFromScaleDown]).toEqual([name, false]);
      expect(this.site.podsOn(name).filter(({ isProbePod }) => isProbePod)).toEqual([]);
    }
  }
}

export class Upgrade {
  readonly handle;

  constructor(readonly id: string) {
    this.handle = client.workflow.getHandle(id);
  }

  status() {
    return this.handle.query<Status>(STATUS_QUERY);
  }

  signal(verb: string, ...payload: unknown[]) {
    return this.handle.signal(verb, ...payload);
  }

  reaches(state: UpgradeState) {
    return eventually(async () => {
      const status = await this.status();
      expect(status.state).toBe(state);
      return status;
    });
  }

  /** Waits for the halt, and returns how the node's visit ended. */
  async haltsOn(name: string) {
    return (await this.reaches('halted')).nodes.find((node) => node.name === name)?.outcome;
  }

  async ending() {
    return ((await this.handle.result()) as Status).state;
  }
}
