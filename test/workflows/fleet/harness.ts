// A fleet of simulated clusters, each with a Temporal worker of its own, started and read as the command line does.
import { expect, onTestFinished, vi } from 'vitest';
import { createFleetActivities } from '../../../src/activities/fleet/index.ts';
import { planMaintenance } from '../../../src/activities/operations/maintenance/plan.ts';
import { planUpgrade } from '../../../src/activities/operations/upgrade/plan.ts';
import { fleetOf } from '../../../src/client/fleet/planning.ts';
import type { FleetReader } from '../../../src/client/fleet/reader.ts';
import { newFleetId, startFleet } from '../../../src/client/fleet/start.ts';
import type { Fleet, StageRules } from '../../../src/domain/fleet/fleet.ts';
import { DEFAULT_SPEC, type Access, type Spec } from '../../../src/domain/spec.ts';
import { simulatedDrivers } from '../../../src/simulator/drivers.ts';
import { fleetDrivers } from '../../../src/worker/fleet-drivers.ts';
import { connect } from '../../worker/upgrades.ts';
import { address, client, eventually, runWorker, Stage, TO, Upgrade } from '../harness.ts';

/** By stage name: its rules, and its clusters' names. */
type Stages = Record<string, Partial<StageRules> & { clusters: string[] }>;

export class TestFleet {
  readonly clusters: Record<string, Stage> = {};
  /** By cluster, the access with which a Temporal worker was asked for. */
  readonly served: Record<string, Access | undefined> = {};
  /** By cluster, why no Temporal worker can start. */
  readonly unservable: Record<string, string> = {};
  reader: FleetReader;
  private stopWorker?: () => Promise<void>;

  constructor(
    private readonly stages: Stages,
    workers = 1,
  ) {
    for (const name of Object.values(stages).flatMap(({ clusters }) => clusters))
      this.clusters[name] = new Stage({ workers });
    onTestFinished(() => this.stop());
  }

  get id() {
    return this.reader.id;
  }

  async start(tuning: Partial<Spec> = {}, rules: Partial<Fleet> = {}, access: Record<string, Access> = {}) {
    const deadlinesMs = { ...DEFAULT_SPEC.deadlinesMs, prove: 1500 };
    const spec = { ...DEFAULT_SPEC, to: TO, pollIntervalMs: 20, settleMs: 0, deadlinesMs, ...tuning };
    const clusters = [];
    for (const [stage, { clusters: names }] of Object.values(this.stages).entries()) {
      for (const name of names) {
        const drivers = simulatedDrivers(this.clusters[name].site)(new AbortController().signal);
        const options = { takeOver: false, onProgress: () => undefined };
        const report = await (spec.maintenance ? planMaintenance : planUpgrade)(drivers, spec, options);
        clusters.push({ name, stage, planning: { report, spec, server: '', access: access[name] } });
        await this.clusters[name].serve();
      }
    }
    const stages = Object.entries(this.stages).map(([name, { clusters: _, ...own }]) => ({
      name,
      width: 1,
      ...own,
    }));
    const purpose = spec.maintenance?.kind ?? 'upgrade';
    const usual = { name: 'shop', purpose, secretVariables: [], gateDeadlineMs: 500, pollIntervalMs: 20 };
    const fleet = fleetOf({ ...usual, ...rules, stages, clusters }, { reason: 'CHG-1' });
    vi.stubEnv('TEMPORAL_ADDRESS', address);
    onTestFinished(() => void vi.unstubAllEnvs());
    this.reader = await startFleet(await connect(), newFleetId(fleet), fleet, 'digest');
    await this.serve();
    return this;
  }

  async serve() {
    const drivers = fleetDrivers(async ({ name }, access) => {
      if (this.unservable[name]) throw new Error(this.unservable[name]);
      this.served[name] = access;
    });
    this.stopWorker = await runWorker({ uid: this.id }, createFleetActivities(drivers));
  }

  async stop() {
    await this.stopWorker?.();
    this.stopWorker = undefined;
  }

  signal(verb: string, ...payload: unknown[]) {
    return client.workflow.getHandle(this.id).signal(verb, ...payload);
  }

  /** Waits for the fleet's state, and for those of the named clusters. */
  reaches(state: string, states: Record<string, string> = {}) {
    return eventually(async () => {
      const view = await this.reader.read();
      const seen = view.fleet.members.map(({ cluster }, at) => [cluster.name, view.progress.states[at]]);
      expect([view.status.state, Object.fromEntries(seen)]).toMatchObject([state, states]);
      return view;
    });
  }

  /** The cluster's first upgrade. */
  async upgradeOf(name: string) {
    const { fleet } = await this.reader.read();
    return new Upgrade(fleet.members.find(({ cluster }) => cluster.name === name).upgradeId);
  }

  /** The clusters in which anything has been changed. */
  get touched() {
    return Object.keys(this.clusters).filter((name) => this.clusters[name].site.changes.length > 0);
  }

  async ending() {
    return (await client.workflow.getHandle(this.id).result()).state;
  }
}
