import { describe, expect, it } from 'vitest';

import { start } from './harness.ts';

const LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases';
const lease = { upgradeId: 'u1', to: '1.34.3', startedBy: 'jo@laptop', reserved: ['w2', 'w1'] };

describe("the upgrade's Lease", () => {
  it('has one holder and no expiry', async () => {
    const { api, cluster } = await start();
    expect(await cluster.lease.read()).toBeUndefined();
    expect(await cluster.lease.create(lease)).toBe(true);
    expect(await cluster.lease.create({ ...lease, upgradeId: 'u2' })).toBe(false);
    expect(await cluster.lease.read()).toEqual({ ...lease, revision: expect.any(String) });
    expect(api.objects.get(`${LEASES}/belay-upgrade`).spec).toEqual({ holderIdentity: 'u1' });
  });

  it('is changed or removed only by one who has read its latest revision', async () => {
    const { cluster } = await start();
    await cluster.lease.create(lease);
    const first = (await cluster.lease.read())!;
    expect(await cluster.lease.replace({ ...first, reserved: [] })).toBe(true);
    expect([await cluster.lease.replace(first), await cluster.lease.remove(first)]).toEqual([false, false]);

    const second = (await cluster.lease.read())!;
    expect(second.reserved).toEqual([]);
    expect(await cluster.lease.remove(second)).toBe(true);
    expect([await cluster.lease.replace(second), await cluster.lease.remove(second)]).toEqual([false, false]);
  });

  it('is read with fields missing, and keeps those that it does not know', async () => {
    const { api, cluster } = await start();
    api.put(LEASES, { metadata: { name: 'belay-upgrade', annotations: { 'kube-belay/newer': 'x' } } });
    const stored = (await cluster.lease.read())!;
    expect(stored).toMatchObject({ upgradeId: 'unknown', reserved: [] });
    await cluster.lease.replace({ ...stored, ...lease });
    expect(api.objects.get(`${LEASES}/belay-upgrade`).metadata.annotations).toMatchObject({
      'kube-belay/format': '1',
      'kube-belay/newer': 'x',
    });
  });
});
