import { describe, expect, it } from 'vitest';

import type { Cluster } from '../../../src/domain/drivers/cluster.ts';
import type { Pod } from '../../../src/domain/facts/cluster.ts';
import { type FakeApi, type Json, status } from './fake-api.ts';
import { failureOf, putPod, start } from './harness.ts';

async function withPod(fields: Json = {}): Promise<{ api: FakeApi; cluster: Cluster; pod: Pod }> {
  const { api, cluster } = await start();
  putPod(api, 'web', fields);
  const [pod] = await cluster.pods.onNode('w1');
  return { api, cluster, pod: pod! };
}

describe('a pod', () => {
  it('is read into the domain shape, and nothing else of it is kept', async () => {
    const { pod } = await withPod({
      metadata: {
        labels: { app: 'web' },
        annotations: { 'kubernetes.io/config.mirror': 'hash' },
        ownerReferences: [
          { kind: 'ConfigMap', name: 'other' },
          { kind: 'ReplicaSet', name: 'web-1', controller: true },
        ],
        deletionTimestamp: '2026-01-02T03:04:05Z',
        deletionGracePeriodSeconds: 30,
        finalizers: ['example.com/hold'],
      },
      spec: { volumes: [{ name: 'cache', emptyDir: {} }] },
      status: {
        phase: 'Running',
        conditions: [{ type: 'Ready', status: 'True' }],
        initContainerStatuses: [
          { containerID: 'cri-o://done', state: { terminated: { exitCode: 0 } } },
          { containerID: 'cri-o://sidecar', state: { running: {} } },
        ],
        containerStatuses: [{ containerID: 'cri-o://main', state: { running: {} } }],
      },
    });
    expect(pod).toEqual({
      namespace: 'shop',
      name: 'web',
      uid: 'uid-web',
      node: 'w1',
      labels: { app: 'web' },
      controller: { kind: 'ReplicaSet', name: 'web-1' },
      mirror: true,
      isProbePod: false,
      finished: false,
      ready: true,
      terminating: true,
      graceMs: 30_000,
      finalizers: ['example.com/hold'],
      usesEmptyDir: true,
      claims: [],
      containerIds: ['sidecar', 'main'],
    });
  });

  const waiting = (reason: string, message?: string): Json => ({ state: { waiting: { reason, message } } });
  const ended = (reason: string, exitCode: number): Json => ({ state: { terminated: { reason, exitCode } } });
  it.each([
    [
      'CrashLoopBackOff: back-off 10s',
      {
        initContainerStatuses: [ended('Completed', 0)],
        containerStatuses: [{ state: { running: {} } }, waiting('CrashLoopBackOff', 'back-off 10s')],
      },
    ],
    [
      'Error',
      { initContainerStatuses: [ended('Error', 1)], containerStatuses: [waiting('PodInitializing')] },
    ],
    [
      'Evicted: low on disk',
      {
        phase: 'Failed',
        reason: 'Evicted',
        message: 'low on disk',
        containerStatuses: [ended('Unknown', 137)],
      },
    ],
    ['Pending', { phase: 'Pending' }],
  ])('says why it is not ready: %s', async (reason, podStatus) => {
    expect((await withPod({ status: podStatus })).pod.notReadyReason).toBe(reason);
  });

  it('is listed only once it is bound to a node', async () => {
    const { api, cluster } = await withPod();
    putPod(api, 'elsewhere', { spec: { nodeName: 'w2' } });
    putPod(api, 'unbound', { spec: { nodeName: undefined } });
    expect((await cluster.pods.list()).map(({ name }) => name)).toEqual(['web', 'elsewhere']);
    expect(await cluster.pods.onNode('w2')).toHaveLength(1);
  });
});

describe('an eviction', () => {
  it('is accepted, also when the pod is already gone', async () => {
    const { api, cluster, pod } = await withPod();
    expect(await cluster.pods.evict(pod)).toEqual({ outcome: 'accepted' });
    expect(api.requests.at(-1)?.body).toMatchObject({ apiVersion: 'policy/v1', kind: 'Eviction' });
    expect(await cluster.pods.list()).toEqual([]);
    expect(await cluster.pods.evict(pod)).toEqual({ outcome: 'accepted' });
  });

  it('spares a new pod of the same name', async () => {
    const { api, cluster, pod } = await withPod();
    putPod(api, 'web', { metadata: { uid: 'successor' } });
    expect(await cluster.pods.evict(pod)).toEqual({ outcome: 'accepted' });
    expect(await cluster.pods.list()).toHaveLength(1);
  });

  it.each([
    [
      'later',
      'budget web needs 3',
      status(429, 'TooManyRequests', 'No.', [{ message: 'budget web needs 3' }]),
    ],
    ['later', 'Too many requests', { code: 429, type: 'text/plain', body: 'Too many requests\n' }],
    [
      'later',
      'terminated',
      status(403, 'Forbidden', 'being terminated', [{ reason: 'NamespaceTerminating' }]),
    ],
    ['later', 'budgets', status(409, 'Conflict', 'Operation cannot be fulfilled on poddisruptionbudgets')],
    ['refused', 'more than one', status(500, '', 'This pod has more than one PodDisruptionBudget, which')],
  ])('is %s: %s', async (outcome, reason, reply) => {
    const { api, cluster, pod } = await withPod();
    api.intercept = () => reply;
    expect(await cluster.pods.evict(pod)).toEqual({ outcome, reason: expect.stringContaining(reason) });
  });

  it.each([
    ['denied', status(403, 'Forbidden', 'User "admin" cannot create resource "pods/eviction"')],
    ['unreachable', status(500, 'InternalError', 'etcdserver: leader changed')],
  ])('is an outage (%s) if the answer is not about the pod', async (kind, reply) => {
    const { api, cluster, pod } = await withPod();
    api.intercept = () => reply;
    expect((await failureOf(cluster.pods.evict(pod))).kind).toBe(kind);
  });
});

describe('a budget', () => {
  const expression = (key: string, operator: string, ...values: string[]): Json => ({
    matchExpressions: [{ key, operator, values }],
  });
  it.each([
    [true, {}],
    [false, null],
    [true, { matchLabels: { app: 'web' } }],
    [false, { matchLabels: { app: 'web', tier: 'front' } }],
    [true, expression('app', 'In', 'db', 'web')],
    [false, expression('tier', 'In', '')],
    [false, expression('app', 'NotIn', 'web')],
    [true, expression('tier', 'NotIn', 'front')],
    [true, expression('app', 'Exists')],
    [false, expression('constructor', 'Exists')],
    [true, expression('tier', 'DoesNotExist')],
    [false, { matchLabels: { app: 'web' }, ...expression('app', 'DoesNotExist') }],
  ])('selects app=web (%s) with %j', async (selected, selector) => {
    const { api, cluster, pod } = await withPod({ metadata: { labels: { app: 'web' } } });
    api.put('/apis/policy/v1/namespaces/shop/poddisruptionbudgets', {
      metadata: { name: 'web' },
      spec: { selector },
      status: { disruptionsAllowed: 1, currentHealthy: 4, desiredHealthy: 3 },
    });
    const budget = { name: 'web', disruptionsAllowed: 1, healthy: 4, desiredHealthy: 3 };
    expect(await cluster.pods.budgetsOf(pod)).toEqual(selected ? [budget] : []);
  });
});

it('lists pods page by page, and takes JSON that does not parse for no answer', async () => {
  const { api, cluster } = await start();
  const names = Array.from({ length: 1001 }, (_, n) => putPod(api, `web-${n}`).metadata.name);
  expect((await cluster.pods.list()).map(({ name }) => name)).toEqual(names);
  expect(api.requests.map(({ query }) => query.continue)).toEqual([undefined, '500', '1000']);

  api.intercept = () => ({ code: 200, body: '{"items":[' });
  await expect(cluster.pods.list()).rejects.toMatchObject({ kind: 'unreachable' });
});
