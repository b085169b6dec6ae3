import { describe, expect, it } from 'vitest';
import { readCertificates } from '../../../src/activities/certificates/list.ts';
import { planMaintenance } from '../../../src/activities/operations/maintenance/plan.ts';
import { BelayError } from '../../../src/domain/errors.ts';
import { DEFAULT_SPEC } from '../../../src/domain/spec.ts';
import { simulatedDrivers } from '../../../src/simulator/drivers.ts';
import { Stage } from '../harness.ts';

function start(stage: Stage, maintenance, takeOverFrom?: string, look = planMaintenance) {
  return stage.start({ to: undefined, maintenance }, takeOverFrom, look);
}

const machinesOf = (stage: Stage) => [...stage.site.machines.values()];
const listedHostsOf = (stage: Stage) =>
  machinesOf(stage).map(({ name, address, role }) => ({
    name,
    address,
    runsControlPlane: role === 'control-plane',
  }));
const fingerprintsOf = (stage: Stage, name: string) =>
  stage.node(name).certificates.leaves.map(({ fingerprint }) => fingerprint);
/** Every CA that any machine trusts, and every one that has signed a certificate. */
const authoritiesIn = (stage: Stage) =>
  [({ trusts }) => trusts, ({ leaves }) => leaves.map(({ issuer }) => issuer)].map((of) =>
    [...new Set(machinesOf(stage).flatMap(({ certificates }) => of(certificates)))].sort(),
  );

describe('belay certs renew', () => {
  it('renews the control plane, evicts no pod, and leaves a kubelet that rotates alone', async () => {
    const stage = new Stage();
    const [[kubelet, server], pods] = [fingerprintsOf(stage, 'cp1'), stage.site.pods];
    expect(await (await start(stage, { kind: 'renewal' })).ending()).toBe('done');
    expect(fingerprintsOf(stage, 'cp1')).toEqual([kubelet, expect.not.stringMatching(server)]);
    expect([stage.changesOn('w1'), stage.site.pods]).toEqual([[], pods]);
    stage.expectNoMark();
  });

  it('puts the old certificates back if the API refuses the new ones', async () => {
    const stage = new Stage();
    const before = fingerprintsOf(stage, 'cp1');
    stage.node('cp1').plant('certificate-refused');
    const tuning = { to: undefined, maintenance: { kind: 'renewal' }, deadlinesMs: { prove: 3000 } };
    const renewal = await stage.start(tuning, undefined, planMaintenance);
    expect(await renewal.haltsOn('cp1')).toMatchObject({
      result: 'rolled-back',
      certificates: true,
      failure: { seen: ['401'] },
    });
    expect([fingerprintsOf(stage, 'cp1'), stage.cordoned]).toEqual([before, []]);
  });

  it('changes nothing until an external CA has given a fit answer', async () => {
    const stage = new Stage();
    stage.node('cp1').certificates.hasKey = false;
    const renewal = await start(stage, { kind: 'renewal' });
    for (const issuer of ['another', 'ca']) {
      await renewal.reaches('paused');
      expect([(await renewal.status()).reason, stage.site.changes]).toEqual([
        expect.stringContaining('1 request'),
        [],
      ]);
      stage.site.externalAnswer = JSON.stringify({ issuer });
      await renewal.signal('resume');
    }
    expect(await renewal.ending()).toBe('done');
  });

  it('asks for a kubeconfig where only a kubelet has expired, and does not take the API for down', async () => {
    const stage = new Stage();
    stage.node('w1').certificates.leaves[0].validToMs = 1;
    const refuse = () => Promise.reject(new BelayError('denied', 'cannot sign', { id: 'kubeconfig-needed' }));
    const own = simulatedDrivers(stage.site)(new AbortController().signal);
    const drivers = {
      ...own,
      cluster: { ...own.cluster, identify: refuse, nodes: { ...own.cluster.nodes, list: refuse } },
      listedHosts: listedHostsOf(stage),
    };
    const plan = () =>
      planMaintenance(drivers, { ...DEFAULT_SPEC, maintenance: { kind: 'renewal' } }, { onProgress() {} });
    await expect(plan()).rejects.toThrow('cannot sign');
    expect((await readCertificates(drivers)).unread).toContainEqual({
      node: 'the API',
      message: 'cannot sign. Pass --kubeconfig',
    });

    for (const leaf of stage.node('cp1').certificates.leaves) leaf.validToMs = 1;
    expect((await plan()).plan.isApiDown).toBe(true);
  });

  it('needs no API where certificates have expired, and visits only those machines', async () => {
    const stage = new Stage({ controlPlanes: 3 });
    for (const name of ['cp1', 'cp2', 'cp3', 'w2'])
      for (const leaf of stage.node(name).certificates.leaves) leaf.validToMs = 1;
    stage.site.apiDownUntilMs = Infinity;
    const listedHosts = listedHostsOf(stage);
    const renewal = await start(stage, { kind: 'renewal' }, undefined, (_, spec, options) =>
      planMaintenance(
        { ...simulatedDrivers(stage.site)(new AbortController().signal), listedHosts },
        spec,
        options,
      ),
    );
    expect(await renewal.ending()).toBe('done');
    expect(machinesOf(stage).filter((machine) => !stage.site.accepts(machine))).toEqual([]);
    expect([stage.changesOn('w1'), (await renewal.status()).remains]).toEqual([[], []]);
  });
});

describe('belay certs rotate-ca', () => {
  it("waits before the last stage, also for belay's own kubeconfig, and locks no node out at any time", async () => {
    const stage = new Stage({ controlPlanes: 3 });
    const lockedOut = new Set<string>();
    const { changes } = stage.site;
    changes.push = (change) => {
      for (const machine of machinesOf(stage)) if (!stage.site.accepts(machine)) lockedOut.add(machine.name);
      return Array.prototype.push.call(changes, change);
    };
    const pods = stage.site.pods.filter(({ mirror }) => !mirror).map(({ uid }) => uid);
    stage.site.operatorsCa = 'ca';
    const rotation = await start(stage, { kind: 'rotation' });

    for (const operatorsCa of ['ca', 'ca+']) {
      await rotation.reaches('paused');
      expect(authoritiesIn(stage)).toEqual([['ca', 'ca+'], ['ca+']]);
      stage.site.operatorsCa = operatorsCa;
      await rotation.signal('resume');
    }
    expect(await rotation.ending()).toBe('done');
    expect([authoritiesIn(stage), [...lockedOut]]).toEqual([[['ca+'], ['ca+']], []]);
    expect(stage.site.pods.filter(({ uid }) => pods.includes(uid))).toEqual([]);
    expect(machinesOf(stage).flatMap(({ certificates }) => certificates.rotation ?? [])).toEqual([]);
    stage.expectNoMark();
  }, 120_000);

  it('goes back with no second drain', async () => {
    const stage = new Stage({ workers: 1 });
    const rotation = await start(stage, { kind: 'rotation' });
    await rotation.reaches('paused');
    const { pods } = stage.site;
    const back = await start(stage, { kind: 'rotation', back: true }, rotation.id);
    await back.reaches('paused');
    await back.signal('resume');
    expect(await back.ending()).toBe('done');
    expect([authoritiesIn(stage), stage.site.pods]).toEqual([[['ca'], ['ca']], pods]);
  }, 120_000);

  it('keeps the old CA for a node that has joined meanwhile', async () => {
    const stage = new Stage({ workers: 1 });
    const rotation = await start(stage, { kind: 'rotation' });
    await rotation.reaches('paused');
    stage.site.join('w9', 'worker');
    await rotation.signal('resume');
    await expect
      .poll(async () => (await rotation.status()).reason, { timeout: 20_000 })
      .toContain('w9 joined');
    expect(stage.node('cp1').certificates.trusts).toContain('ca');
  }, 120_000);
});
