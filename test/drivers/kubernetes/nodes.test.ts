import { describe, expect, it } from 'vitest';

import { type FakeApi, type Json, status } from './fake-api.ts';
import { failureOf, putNode, putPod, start } from './harness.ts';

const MARK = 'kube-belay/upgrade';
const KEEP = 'kube-belay/keep-cordon';
const NO_SCALE_DOWN = {
  'cluster-autoscaler.kubernetes.io/scale-down-disabled': 'true',
  'kube-belay/scale-down-disabled-before': '',
};

describe('a node', () => {
  it('is read into the domain shape', async () => {
    const { api, cluster } = await start();
    const lastHeartbeatTime = '2026-01-02T03:04:05Z';
    putNode(api, 'cp1', {
      metadata: { labels: { 'node-role.kubernetes.io/master': '' }, annotations: { [MARK]: 'u1' } },
      spec: { unschedulable: true },
      status: {
        addresses: [
          { type: 'Hostname', address: 'cp1' },
          { type: 'ExternalIP', address: '203.0.113.1' },
          { type: 'InternalIP', address: '192.0.2.1' },
        ],
        nodeInfo: {
          operatingSystem: 'linux',
          machineID: 'abc',
          bootID: 'def',
          kubeletVersion: 'v1.33.4+rke2r1',
        },
        conditions: [
          { type: 'DiskPressure', status: 'True' },
          { type: 'MemoryPressure', status: 'False' },
          { type: 'PIDPressure', status: 'True' },
          { type: 'Ready', status: 'False', reason: 'KubeletNotReady', message: 'no CNI', lastHeartbeatTime },
        ],
      },
    });
    expect(await cluster.nodes.get('cp1')).toEqual({
      name: 'cp1',
      address: '192.0.2.1',
      role: 'control-plane',
      labels: { 'node-role.kubernetes.io/master': '' },
      runtime: '',
      pressures: ['disk', 'PID'],
      os: 'linux',
      machineId: 'abc',
      bootId: 'def',
      kubeletVersion: '1.33.4',
      ready: false,
      notReadyReason: 'KubeletNotReady: no CNI',
      statusPostedAtMs: Date.parse(lastHeartbeatTime),
      unschedulable: true,
      markedBy: 'u1',
    });
  });

  it('is not ready if its kubelet has never reported', async () => {
    const { api, cluster } = await start();
    putNode(api, 'w1');
    expect(await cluster.nodes.get('w1')).toMatchObject({ address: 'w1', role: 'worker', ready: false });
  });

  it('blocks if it does not exist, though uncordoning it is fine', async () => {
    const { cluster } = await start();
    expect((await failureOf(cluster.nodes.get('w1'))).kind).toBe('blocked');
    expect((await failureOf(cluster.nodes.cordon('w1', 'u1'))).kind).toBe('blocked');
    await cluster.nodes.uncordon('w1', 'u1');
  });

  it('tells when its lease was renewed', async () => {
    const { api, cluster } = await start();
    expect(await cluster.nodes.leaseRenewedAtMs('w1')).toBeUndefined();
    api.put('/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases', {
      metadata: { name: 'w1' },
      spec: { renewTime: '2026-01-02T03:04:05.678901Z' },
    });
    expect(await cluster.nodes.leaseRenewedAtMs('w1')).toBe(Date.parse('2026-01-02T03:04:05.678Z'));
  });
});

describe('a cordon', () => {
  const stateOf = (api: FakeApi): Json => {
    const { metadata, spec } = api.objects.get('/api/v1/nodes/w1');
    return [spec?.unschedulable ?? false, metadata.annotations ?? {}];
  };

  it('is set and marked in one write, is safe to repeat, and leaves nothing behind', async () => {
    const { api, cluster } = await start();
    putNode(api, 'w1', { metadata: { annotations: { theirs: 'x' } } });
    await cluster.nodes.cordon('w1', 'u1');
    await cluster.nodes.cordon('w1', 'u1');
    expect(stateOf(api)).toEqual([true, { theirs: 'x', [MARK]: 'u1', ...NO_SCALE_DOWN }]);
    expect(api.requests.filter(({ method }) => method === 'PATCH')).toHaveLength(1);
    await cluster.nodes.uncordon('w1', 'u1');
    await cluster.nodes.restoreScaleDown('w1');
    expect(stateOf(api)).toEqual([false, { theirs: 'x' }]);
  });

  it.each([true, false])('ends as it was found (%s), even through a take-over', async (unschedulable) => {
    const { api, cluster } = await start();
    putNode(api, 'w1', { spec: { unschedulable } });
    await cluster.nodes.cordon('w1', 'u1');
    await cluster.nodes.cordon('w1', 'u2');
    await cluster.nodes.uncordon('w1', 'u1');
    expect(stateOf(api)).toEqual([
      true,
      { [MARK]: 'u2', ...NO_SCALE_DOWN, ...(unschedulable && { [KEEP]: 'true' }) },
    ]);
    await cluster.nodes.uncordon('w1', 'u2');
    expect(stateOf(api)).toEqual([unschedulable, NO_SCALE_DOWN]);
  });

  it('is not lifted from a node with no mark', async () => {
    const { api, cluster } = await start();
    putNode(api, 'w1', { spec: { unschedulable: true } });
    await cluster.nodes.uncordon('w1', 'u1');
    expect(stateOf(api)).toEqual([true, {}]);
  });

  it('notices a person who cordons between its read and its write', async () => {
    const { api, cluster } = await start();
    putNode(api, 'w1');
    api.intercept = () => {
      if (api.requests.length === 2) putNode(api, 'w1', { spec: { unschedulable: true } });
    };
    await cluster.nodes.cordon('w1', 'u1');
    expect(stateOf(api)).toEqual([true, { [MARK]: 'u1', [KEEP]: 'true', ...NO_SCALE_DOWN }]);
  });

  it('does not retry conflicts for ever', async () => {
    const { api, cluster } = await start();
    putNode(api, 'w1');
    api.intercept = ({ method }) => (method === 'PATCH' ? status(409, 'Conflict', 'modified') : undefined);
    expect((await failureOf(cluster.nodes.cordon('w1', 'u1'))).message).toContain('cordon node w1');
  });
});

describe('lingering volumes', () => {
  const attachment = (handle: string): string => `kubernetes.io/csi/disk^${handle}`;
  const attach = (api: FakeApi, ...handles: string[]): void =>
    putNode(api, 'w1', {
      status: { volumesAttached: handles.map((handle) => ({ name: attachment(handle) })) },
    });
  const bind = (
    api: FakeApi,
    name: string,
    spec: Json = { csi: { driver: 'disk', volumeHandle: name } },
  ): void => {
    const volumeName = `pv-${name}`;
    api.put('/api/v1/namespaces/shop/persistentvolumeclaims', { metadata: { name }, spec: { volumeName } });
    api.put('/api/v1/persistentvolumes', { metadata: { name: volumeName }, spec });
  };
  const claim = (claimName: string): Json => ({ name: claimName, persistentVolumeClaim: { claimName } });

  it('cost one request when nothing is attached', async () => {
    const { api, cluster } = await start();
    attach(api);
    putPod(api, 'agent', { spec: { volumes: [claim('data')] } });
    const staying = await cluster.pods.onNode('w1');
    expect(await cluster.nodes.lingeringVolumes('w1', staying)).toEqual([]);
    expect(api.requests).toHaveLength(2);
  });

  it('are those that no staying pod claims, by name or as an ephemeral volume', async () => {
    const { api, cluster } = await start();
    attach(api, 'data', 'agent-scratch', 'evicted');
    bind(api, 'data');
    bind(api, 'agent-scratch');
    putPod(api, 'agent', {
      spec: { volumes: [claim('data'), claim('gone'), { name: 'scratch', ephemeral: {} }] },
    });
    const staying = await cluster.pods.onNode('w1');
    expect(await cluster.nodes.lingeringVolumes('w1', staying)).toEqual([attachment('evicted')]);
  });

  it("leave out what may be a staying pod's in-tree volume", async () => {
    const { api, cluster } = await start();
    attach(api, 'vol-1', 'evicted');
    bind(api, 'old', { awsElasticBlockStore: { volumeID: 'vol-1' } });
    bind(api, 'evicted');
    putPod(api, 'agent', { spec: { volumes: [claim('old')] } });
    const staying = await cluster.pods.onNode('w1');
    expect(await cluster.nodes.lingeringVolumes('w1', staying)).toEqual([attachment('evicted')]);
  });
});
