import { describe, expect, it } from 'vitest';
import { planMaintenance } from '../../../src/activities/operations/maintenance/plan.ts';
import { describeOutcome } from '../../../src/domain/visit/visit.ts';
import { Stage } from '../harness.ts';

function start(stage: Stage, tuning = {}) {
  const spec = { to: undefined, maintenance: { kind: 'migration' }, reboot: 'if-needed', ...tuning };
  return stage.start(spec, undefined, planMaintenance);
}

const deadlinesMs = { prove: 4000 };
const ON_V1 = { running: 1, next: 1 };
const ON_V2 = { running: 2, next: 2 };
const changesOn = (stage: Stage, name: string) =>
  stage
    .changesOn(name)
    .filter((change) => ['cordon', 'set-cgroups', 'reboot', 'uncordon'].includes(change))
    .filter((change, at, all) => change !== all[at - 1]);

describe('belay migrate cgroup-v2', () => {
  it('moves each drained node, and leaves one alone that is there already', async () => {
    const stage = new Stage();
    Object.assign(stage.node('w2').cgroups, ON_V2);
    const migration = await start(stage);

    expect(await migration.ending()).toBe('done');
    for (const name of ['cp1', 'w1']) {
      expect(changesOn(stage, name)).toEqual(['cordon', 'set-cgroups', 'reboot', 'uncordon']);
      expect(stage.node(name).cgroups).toEqual(ON_V2);
    }
    expect(stage.changesOn('w2')).toEqual([]);
    stage.expectNoMark();
  });

  it('takes a node back to v1 that fails its proof, halts, and moves it on a retry', async () => {
    const stage = new Stage();
    stage.node('w1').plant('needs-cgroup-v1');
    const migration = await start(stage, { limit: ['workers'], deadlinesMs });

    const outcome = await migration.haltsOn('w1');
    expect(outcome).toMatchObject({ result: 'rolled-back', failure: { step: 'prove' } });
    expect(describeOutcome('w1', outcome)).toBe('went back to cgroup v1; w1 is healthy and in service');
    expect([stage.node('w1').cgroups, stage.cordoned, changesOn(stage, 'w2')]).toEqual([ON_V1, [], []]);

    stage.node('w1').faults.clear();
    await migration.signal('retry', 'w1');
    expect(await migration.ending()).toBe('done');
    expect(stage.node('w1').cgroups).toEqual(ON_V2);
  });

  it('fails a healthy node that has ignored the argument', async () => {
    const stage = new Stage();
    Object.defineProperty(stage.node('w1').cgroups, 'running', { get: () => 1, set: () => undefined });
    const migration = await start(stage, { limit: ['w1'] });

    expect(await migration.haltsOn('w1')).toMatchObject({
      result: 'rolled-back',
      failure: { id: 'cgroup-version-wrong' },
    });
    expect(stage.node('w1').cgroups.next).toBe(1);
  });

  it('keeps a node cordoned that does not get back to v1', async () => {
    const stage = new Stage();
    const { cgroups } = stage.node('w1');
    let next = 1;
    Object.defineProperty(cgroups, 'next', { get: () => next, set: () => (next = 2) });
    stage.node('w1').plant('needs-cgroup-v1');
    const migration = await start(stage, { limit: ['w1'], deadlinesMs });

    expect(await migration.haltsOn('w1')).toMatchObject({
      left: 'unproved',
      recoveryFailure: { id: 'cgroup-version-wrong' },
    });
    expect(stage.cordoned).toEqual(['w1']);
  });

  it('halts on a node that does not come back, and takes it back once it is up and a person asks', async () => {
    const stage = new Stage();
    const w1 = stage.node('w1');
    w1.rebootedInRounds.has = () => false;
    const migration = await start(stage, { limit: ['w1'], deadlinesMs: { reboot: 1500 } });
    expect(await migration.haltsOn('w1')).toMatchObject({ left: 'unproved', failure: { step: 'reboot' } });
    expect(stage.cordoned).toEqual(['w1']);

    w1.rebootedInRounds.has = Set.prototype.has;
    await migration.signal('rollback', 'w1');
    await expect.poll(() => stage.cordoned, { timeout: 20_000 }).toEqual([]);
    expect(w1.cgroups).toEqual(ON_V1);
  });

  it('drains a finished node and takes it back when a person asks', async () => {
    const stage = new Stage();
    stage.node('w2').plant('needs-cgroup-v1');
    const migration = await start(stage, { limit: ['workers'], deadlinesMs });
    await migration.haltsOn('w2');
    await migration.signal('rollback', 'w1');

    const visit = ['cordon', 'set-cgroups', 'reboot', 'uncordon'];
    await expect.poll(() => changesOn(stage, 'w1'), { timeout: 20_000 }).toEqual([...visit, ...visit]);
    expect(stage.node('w1').cgroups).toEqual(ON_V1);
  });
});
