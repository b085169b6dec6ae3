// An upgrade that is under way must survive an update of belay. `npm run record -- -t STORY` records one.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import { historyFromJSON, historyToJSON } from '@temporalio/common/proto-utils';
import { Worker } from '@temporalio/worker';
import { expect, it } from 'vitest';
import { planRestore } from '../../src/activities/operations/restore/plan.ts';
import { HISTORY_FORMAT } from '../../src/domain/rollout/workflow.ts';
import { workflowBundle } from '../support/temporal.ts';
import { client, IMAGES, RKE, Stage, type Upgrade } from './harness.ts';
import { TestFleet } from './fleet/harness.ts';

const HISTORIES = new URL('histories/', import.meta.url);

/** Between them they take every branch of a visit. Each returns the visits whose histories are kept. */
const STORIES: Record<string, (stage: Stage) => Promise<[Pick<Upgrade, 'id' | 'ending'>, string[]]>> = {
  async 'failed-retried-rolled-back'(stage) {
    stage.node('cp1').plant('runtime-not-restarted');
    stage.node('w2').plant('kubepods-slice-missing');
    stage.node('w1').plant('kubelet-unhealthy');
    const upgrade = await stage.start({
      runtime: { version: '2.1.4' },
      reboot: 'always',
      deadlinesMs: { prove: 1000 },
    });
    await upgrade.haltsOn('w1');
    await upgrade.signal('rollback', 'cp1');
    await stage.until('cp1 uncordon');
    await upgrade.haltsOn('cp1');
    stage.node('w1').faults.clear();
    for (const name of ['cp1', 'w1']) await upgrade.signal('retry', name);
    return [
      upgrade,
      ['control-plane/cp1', 'control-plane/cp1/rollback-2', 'workers/w1', 'workers/w1/try-2', 'workers/w2'],
    ];
  },
  async 'hops-with-etcd'() {
    const stage = new Stage({ version: '1.32.1', hostEtcd: '3.5.16', workers: 0 });
    stage.node('cp1').plant('etcd-unhealthy');
    const upgrade = await stage.start({ etcd: { version: '3.5.30' }, deadlinesMs: { etcd: 500 } });
    await upgrade.haltsOn('cp1');
    stage.node('cp1').faults.clear();
    await upgrade.signal('retry', 'cp1');
    await upgrade.reaches('paused');
    await upgrade.signal('resume');
    return [upgrade, ['etcd/cp1', 'etcd/cp1/try-2']];
  },
  async containers() {
    const stage = new Stage(RKE.shape);
    stage.node('cp1').plant('kubelet-unhealthy');
    stage.node('w1').plant('kubepods-slice-missing');
    const upgrade = await stage.start({ ...RKE.spec, deadlinesMs: { prove: 1000 } });
    await upgrade.haltsOn('cp1');
    stage.node('cp1').faults.clear();
    await upgrade.signal('retry', 'cp1');
    return [upgrade, ['control-plane/cp1', 'control-plane/cp1/try-2', 'workers/w1']];
  },
  async images() {
    const stage = new Stage(IMAGES.shape);
    stage.node('w1').plant('kubelet-unhealthy');
    const upgrade = await stage.start({ ...IMAGES.spec, deadlinesMs: { prove: 1000 } });
    await upgrade.haltsOn('w1');
    await upgrade.signal('abort');
    return [upgrade, ['control-plane/cp1', 'workers/w1']];
  },
  async restored(stage) {
    await (await stage.start()).ending();
    const restore = await stage.start({}, undefined, (drivers, _, options) =>
      planRestore(drivers, undefined, options),
    );
    return [restore, ['stop/cp1', 'start/cp1', 'prove/cp1', 'workers/w1']];
  },
  async repaired(stage) {
    stage.node('w1').strike('kubepods-slice-missing', 'reboot');
    return [await stage.repair({ reboot: 'if-needed' }), ['workers/w1']];
  },
  async gated() {
    const stage = new Stage({ workers: 3 });
    stage.site.budgets.push({
      namespace: 'shop',
      name: 'none',
      disruptionsAllowed: 1,
      healthy: 1,
      desiredHealthy: 0,
      expected: 1,
    });
    const upgrade = await stage.start({
      soakMs: 100,
      windows: ['00:00-24:00 UTC'],
      approval: { uncordon: 'canaries' },
    });
    await upgrade.reaches('awaiting-approval');
    await upgrade.signal('set', { maxUnavailable: 2 });
    await upgrade.signal('approve', 'w1');
    return [upgrade, ['workers/w1']];
  },
  async 'hooked-and-joined'() {
    const stage = new Stage({ workers: 3 });
    stage.node('w2').plant('drain-blocked');
    const hook = [{ on: 'node', script: 'true' }];
    const upgrade = await stage.start({
      hooks: { beforeDrain: hook, afterUpgrade: hook, afterUncordon: hook },
      gates: [{ kind: 'command', script: 'true' }],
      notify: [{ url: { variable: 'NOT_SET' }, format: 'json' }],
      drain: { whenBlocked: 'defer' },
      deadlinesMs: { budget: 100 },
    });
    await stage.until('w3 cordon');
    stage.site.join('w4', 'worker');
    stage.site.leave('w2');
    return [upgrade, ['workers/w1', 'workers/w2', 'workers/w2/try-2', 'notice/1-started']];
  },
  async fleet() {
    const gates = [{ kind: 'command', script: 'true' }];
    const fleet = new TestFleet({
      first: { clusters: ['a'], gates, soakMs: 200, windows: ['00:00-24:00 UTC'] },
      second: { clusters: ['b', 'c'], width: 2, approval: true },
    });
    fleet.clusters.c.node('w1').plant('kubelet-unhealthy');
    await fleet.start({}, { notify: [{ url: { variable: 'NOT_SET' }, format: 'json' }] });
    await fleet.reaches('awaiting-approval');
    fleet.clusters.b.site.join('w2', 'worker');
    await fleet.signal('approve', 'second');
    await fleet.reaches('halted', { b: 'unconfirmed', c: 'halted' });
    await fleet.signal('approve', 'b');
    for (const verb of ['pause', 'resume', 'abort']) await fleet.signal(verb);
    return [fleet, ['plan-1']];
  },
  async 'paused-aborted'(stage) {
    stage.node('w1').plant('drain-blocked');
    const upgrade = await stage.start();
    await stage.until('w1 cordon');
    for (const verb of ['pause', 'resume', 'abort']) await upgrade.signal(verb);
    return [upgrade, ['workers/w1']];
  },
};

if (process.env.RECORD_HISTORIES) {
  const folder = new URL(`format-${HISTORY_FORMAT}/`, HISTORIES);
  mkdirSync(folder, { recursive: true });

  it.each(Object.entries(STORIES))('records %s', async (story, play) => {
    const [upgrade, visits] = await play(new Stage());
    expect(await upgrade.ending()).toMatch(/done|aborted/);
    for (const visit of ['', ...visits.map((path) => `/${path}`)]) {
      const workflowId = upgrade.id + visit;
      const history = JSON.parse(historyToJSON(await client.workflow.getHandle(workflowId).fetchHistory()));
      const anonymous = JSON.stringify({ workflowId, history })
        .replaceAll(client.options.identity, 'test')
        .replaceAll(process.cwd(), '.');
      writeFileSync(new URL(`${story}${visit.replaceAll('/', '.')}.json.gz`, folder), gzipSync(anonymous));
    }
  });
} else {
  it('every recorded history replays', async () => {
    const files = readdirSync(HISTORIES, { recursive: true, encoding: 'utf8' });
    const recorded = files
      .filter((file) => file.endsWith('.json.gz'))
      .map((file) => JSON.parse(gunzipSync(readFileSync(new URL(file, HISTORIES))).toString()))
      .map(({ workflowId, history }) => ({ workflowId, history: historyFromJSON(history) }));

    const errors = [];
    for await (const { error } of Worker.runReplayHistories({ workflowBundle }, recorded)) errors.push(error);
    expect(errors.length).toBeGreaterThan(0);
    expect(errors.filter(Boolean)).toEqual([]);
  });
}
