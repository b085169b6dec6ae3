import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, it, vi } from 'vitest';
import { written } from '../../config/inventory/support.ts';
import { belay } from '../../support/belay.ts';
import { endpoint } from '../../support/endpoint.ts';
import { client, eventually, FROM, TO } from '../harness.ts';
import { TestFleet } from './harness.ts';

const TWO = { first: { clusters: ['a'] }, second: { clusters: ['b'] } };
/** Keeps each upgrade open, before its worker node's drain. */
const HELD = { approval: { drain: 'canaries' } } as const;
const command = (script: string) => [{ kind: 'command', script }];

describe('a stage', () => {
  it('keeps to its width, and waits for the one before it and for its approval', async () => {
    const fleet = await new TestFleet({
      first: { clusters: ['a', 'b', 'c'], width: 2 },
      second: { clusters: ['d'], approval: true },
    }).start(HELD);
    await fleet.reaches('awaiting-approval', {
      a: 'awaiting-approval',
      b: 'awaiting-approval',
      c: 'waiting',
    });
    await fleet.signal('approve', 'second');
    for (const name of ['a', 'b', 'c']) {
      await fleet.reaches('awaiting-approval', { [name]: 'awaiting-approval' });
      await (await fleet.upgradeOf(name)).signal('approve', 'w1');
    }
    const { journal } = await fleet.reaches('awaiting-approval', { c: 'done', d: 'waiting' });
    expect(journal.orders).toMatchObject([{ refusal: 'the stage second is not waiting for that' }]);
    expect(fleet.touched).toEqual(['a', 'b', 'c']);

    await fleet.signal('approve', 'second');
    await fleet.reaches('awaiting-approval', { d: 'awaiting-approval' });
    await (await fleet.upgradeOf('d')).signal('approve', 'w1');
    expect(await fleet.ending()).toBe('done');
    for (const cluster of Object.values(fleet.clusters)) expect(cluster.versions).toEqual([TO, TO]);
  });

  it('soaks until a person commits, and halts if a gate closes meanwhile', async () => {
    const gate = await endpoint();
    const first = { clusters: ['a'], soakMs: 3_600_000, gates: [{ kind: 'http', url: gate.url }] };
    const fleet = await new TestFleet({ ...TWO, first }).start();
    const before = await fleet.reaches('soaking', { a: 'done' });
    gate.answer.status = 503;
    expect((await fleet.reaches('halted')).status.reason).toContain('is closed: it answers 503');

    gate.answer.status = 200;
    await fleet.signal('resume');
    const again = await fleet.reaches('soaking');
    expect(again.progress.soakUntilMs).toBeGreaterThan(before.progress.soakUntilMs);
    expect(fleet.touched).toEqual(['a']);
    await fleet.signal('commit');
    expect(await fleet.ending()).toBe('done');
  });

  it('starts no cluster while its gate is closed, or outside its windows', async () => {
    const open = written('1');
    const hour = (new Date().getUTCHours() + 3) % 24;
    const fleet = await new TestFleet({
      first: { clusters: ['a'], gates: command(`exit $(cat ${open})`) },
      second: { clusters: ['b'], windows: [`${hour}:00-${hour}:30 UTC`] },
    }).start();
    await fleet.reaches('halted', { a: 'waiting' });
    writeFileSync(open, '0');
    await fleet.signal('resume');
    await eventually(async () =>
      expect((await fleet.reader.read()).status.reason).toMatch(/^second: waiting for the window that opens/),
    );
    await fleet.signal('abort');
    expect([await fleet.ending(), fleet.touched]).toEqual(['aborted', ['a']]);
  });
});

describe('a halt in one cluster', () => {
  it('starts no other and lets those in flight finish, also across a dead Temporal worker', async () => {
    const fleet = new TestFleet({ all: { clusters: ['a', 'b', 'c'], width: 2 } });
    fleet.clusters.a.node('w1').plant('kubelet-unhealthy');
    await fleet.start(HELD);
    await fleet.reaches('awaiting-approval', { a: 'awaiting-approval', b: 'awaiting-approval' });
    const [a, b] = [await fleet.upgradeOf('a'), await fleet.upgradeOf('b')];
    await fleet.stop();
    await a.signal('approve', 'w1');
    await a.haltsOn('w1');
    await b.signal('approve', 'w1');
    expect(await b.ending()).toBe('done');
    await fleet.serve();
    await fleet.reaches('halted', { a: 'halted', b: 'done', c: 'waiting' });
    expect(fleet.touched).toEqual(['a', 'b']);

    await fleet.signal('abort', 'a');
    await fleet.reaches('halted', { a: 'aborted', c: 'waiting' });
    await fleet.signal('skip', 'c');
    fleet.clusters.a.node('w1').faults.clear();
    await fleet.signal('retry', 'a');
    const { upgrades } = await fleet.reaches('awaiting-approval', { a: 'awaiting-approval' });
    expect(upgrades.get(0).id).toBe(`${a.id}-2`);
    await client.workflow.getHandle(`${a.id}-2`).signal('approve', 'w1');
    expect([await fleet.ending(), fleet.clusters.a.versions]).toEqual(['incomplete', [TO, TO]]);

    const report = await belay('fleet', 'report', '--id', fleet.id);
    expect(report).toMatch(
      /\| a \| all \| aborted .*\n\| a \| all \| done .*\n\| b \| all \| done .*\n\| c \| all \| skipped/,
    );
    expect(report).toContain('### a, w1: ');
    expect(report).toContain('| the fleet | skip c |');
  });

  it('is also an upgrade that someone has terminated', async () => {
    const fleet = await new TestFleet(TWO).start(HELD);
    await fleet.reaches('awaiting-approval');
    await (await fleet.upgradeOf('a')).handle.terminate();
    await fleet.reaches('halted', { a: 'failed', b: 'waiting' });
  });
});

describe('at its turn, a cluster', () => {
  const waiting = { first: { clusters: ['a'], approval: true }, second: { clusters: ['b'] } };

  it('waits for a person if it would do more, and again if it would then do more still', async () => {
    const fleet = await new TestFleet(waiting).start();
    fleet.clusters.a.site.join('w2', 'worker');
    await fleet.signal('approve', 'first');
    const { status } = await fleet.reaches('awaiting-approval', { a: 'unconfirmed' });
    expect(status.holds[0].details).toEqual(['w2: a visit', 'w2: a drain', `w2: kubelet ${FROM} → ${TO}`]);

    fleet.clusters.a.site.join('w3', 'worker');
    await fleet.signal('approve', 'a');
    await eventually(async () =>
      expect((await fleet.reader.read()).status.holds[0]?.details[0]).toBe('w3: a visit'),
    );
    expect(fleet.touched).toEqual([]);
    await fleet.signal('approve', 'a');
    expect([await fleet.ending(), fleet.clusters.a.versions]).toEqual(['done', [TO, TO, TO, TO]]);
  });

  it('goes on if it would do less', async () => {
    const fleet = await new TestFleet(waiting, 2).start();
    fleet.clusters.a.site.leave('w2');
    await fleet.signal('approve', 'first');
    expect(await fleet.ending()).toBe('done');
  });

  it('halts the fleet if it has a blocker now, or if no worker can start', async () => {
    const fleet = await new TestFleet(waiting).start();
    fleet.clusters.a.site.lease = { upgradeId: 'other', to: TO, startedBy: 'test', reserved: [] };
    await fleet.signal('approve', 'first');
    expect((await fleet.reaches('halted', { a: 'blocked' })).status.holds[0].details[0]).toContain(
      '(upgrade-open)',
    );

    fleet.unservable.b = 'the key cannot be read';
    fleet.clusters.a.site.lease = undefined;
    await fleet.signal('retry', 'a');
    const { status } = await fleet.reaches('halted', { a: 'done', b: 'blocked' });
    expect(status.holds[0].details).toEqual(['the key cannot be read']);
  });
});

describe('an order for the fleet', () => {
  it("pauses and resumes its open upgrades, and lifts no cluster's own pause", async () => {
    const fleet = await new TestFleet({ all: { clusters: ['a', 'b', 'c'], width: 3 } }).start(HELD);
    const held = { a: 'awaiting-approval', b: 'awaiting-approval', c: 'awaiting-approval' };
    await fleet.reaches('awaiting-approval', held);
    await fleet.signal('pause', 'b');
    await (await fleet.upgradeOf('c')).signal('pause');
    await fleet.reaches('awaiting-approval', { b: 'paused', c: 'paused' });
    await belay('fleet', 'pause', '--id', fleet.id, '--reason', 'an incident');
    const { upgrades } = await fleet.reaches('paused', { a: 'paused' });
    expect(upgrades.get(0).rollout.orders).toMatchObject([{ verb: 'pause', reason: 'an incident' }]);
    expect(upgrades.get(0).header).toMatchObject({ fleetId: fleet.id, startReason: 'CHG-1' });

    await fleet.signal('resume');
    await fleet.reaches('awaiting-approval', { a: 'awaiting-approval', b: 'paused', c: 'paused' });
    await client.workflow.getHandle(fleet.id).cancel();
    expect(await fleet.ending()).toBe('aborted');
    for (const cluster of Object.values(fleet.clusters)) cluster.expectNoMark();
  });

  it('is not lost when the history continues as new', async () => {
    const fleet = await new TestFleet(TWO).start(HELD);
    await fleet.reaches('awaiting-approval');
    const handle = client.workflow.getHandle(fleet.id);
    const { runId } = await handle.describe();
    let sent = 0;
    while ((await handle.describe()).runId === runId) {
      await Promise.all([1, 2, 3, 4].map(() => fleet.signal('resume', 'b')));
      sent += 4;
    }
    await fleet.signal('skip', 'second');
    await (await fleet.upgradeOf('a')).signal('approve', 'w1');
    expect(await fleet.ending()).toBe('incomplete');
    expect((await fleet.reader.read()).journal.orders.at(-1)).toMatchObject({
      number: sent + 1,
      verb: 'skip',
    });
  });
});

it.each([
  [{ kind: 'patch' }, 'install-updates'],
  [{ kind: 'reboot' }, 'reboot'],
  [{ kind: 'renewal' }, 'certificates'],
])('runs %j across a fleet', async (maintenance, change) => {
  const fleet = new TestFleet(TWO);
  for (const cluster of Object.values(fleet.clusters)) cluster.node('cp1').updates = [['openssl', '3.5.4-1']];
  await fleet.start({
    to: undefined,
    maintenance,
    reboot: maintenance.kind === 'reboot' ? 'always' : 'never',
  });
  expect(await fleet.ending()).toBe('done');
  for (const cluster of Object.values(fleet.clusters))
    expect(cluster.changesOn('cp1').join()).toContain(change);
});

it("tells its webhooks, and keeps each cluster's secrets from the others and from the stage's gates", async () => {
  const [hook, seen] = [await endpoint(), written('')];
  vi.stubEnv('HOOK_URL', hook.url);
  vi.stubEnv('SUDO_A', 'secret-a');
  const gates = command(
    `echo "[$SUDO_A$HOOK_URL] $BELAY_STAGE $(grep -o 'https://.*invalid' $KUBECONFIG)" >${seen}`,
  );
  const fleet = await new TestFleet({ ...TWO, second: { clusters: ['b'], approval: true, gates } }).start(
    {},
    {
      notify: [{ url: { variable: 'HOOK_URL' }, format: 'json' }],
      secretVariables: ['SUDO_A', 'SUDO_B', 'HOOK_URL'],
    },
    { a: { sudoPassword: { variable: 'SUDO_A' } }, b: { sudoPassword: { variable: 'SUDO_B' } } },
  );
  await fleet.reaches('awaiting-approval', { a: 'done' });
  await fleet.signal('approve', { name: 'second', by: 'ops', reason: 'looks well' });
  await fleet.ending();

  expect(fleet.served.a.withheldVariables).toEqual(['SUDO_B', 'HOOK_URL']);
  expect(fleet.served.b.withheldVariables).toEqual(['SUDO_A', 'HOOK_URL']);
  expect(readFileSync(seen, 'utf8')).toBe('[] second https://none.invalid\n');
  expect(hook.requests.map(({ body }) => JSON.parse(body))).toMatchObject([
    { number: 1, event: 'started', fleet: 'shop', startReason: 'CHG-1' },
    { number: 2, event: 'approval-needed', details: [`belay fleet approve second --id ${fleet.id}`] },
    { number: 3, event: 'ended', state: 'done', orders: [{ by: 'ops', reason: 'looks well' }] },
  ]);
});
