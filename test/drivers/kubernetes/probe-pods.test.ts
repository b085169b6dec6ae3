import { describe, expect, it } from 'vitest';

import type { ProbePod } from '../../../src/domain/facts/cluster.ts';
import { status } from './fake-api.ts';
import { failureOf, putPod, start } from './harness.ts';

const probePod: ProbePod = { node: 'w1', qosClass: 'BestEffort', image: 'pause:3.10' };

describe('a probe pod', () => {
  it('is bound to its node, tolerates everything and meets the restricted level', async () => {
    const { api, cluster } = await start();
    expect(await cluster.probePods.start(probePod)).toMatchObject({
      namespace: 'kube-system',
      name: expect.stringMatching(/^belay-canary-./),
      node: 'w1',
      isProbePod: true,
    });
    expect(api.requests[0]?.body.spec).toMatchObject({
      tolerations: [{ operator: 'Exists' }],
      automountServiceAccountToken: false,
      securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
      containers: [{ securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } } }],
    });
  });

  it('is BestEffort whatever a LimitRange fills in, Burstable by a request alone, and admitted without being created', async () => {
    const { api, cluster } = await start();
    await cluster.probePods.admit(probePod);
    await cluster.probePods.admit({ ...probePod, qosClass: 'Burstable' });
    const none = { cpu: '0', memory: '0' };
    expect(api.requests.map(({ body }) => body.spec.containers[0].resources)).toEqual([
      { requests: none, limits: none },
      { requests: { cpu: '1m', memory: '1Mi' }, limits: {} },
    ]);
    expect(await cluster.pods.list()).toEqual([]);
  });

  it('is admitted with the class that the API gives it', async () => {
    const { api, cluster } = await start();
    api.intercept = ({ body }) => ({ code: 201, body: { ...body, status: { qosClass: 'Burstable' } } });
    expect(await cluster.probePods.admit(probePod)).toBe('Burstable');
  });

  it.each([
    [
      'Burstable',
      '[minimum cpu usage per Container is 10m, but request is 1m, minimum memory usage per Container is 1.5Gi, but request is 1Mi]',
      { requests: { cpu: '10m', memory: '1.5Gi' }, limits: {} },
    ],
    [
      'BestEffort',
      'minimum cpu usage per Pod is 10m, but request is 0',
      { requests: { cpu: '10m', memory: '0' }, limits: { memory: '0' } },
    ],
    [
      'Guaranteed',
      'minimum cpu usage per Container is 100m, but request is 50m',
      { requests: { cpu: '100m', memory: '32Mi' }, limits: { cpu: '100m', memory: '32Mi' } },
    ],
    [
      'Burstable',
      'maximum cpu usage per Pod is 2.  No limit is specified',
      { requests: { cpu: '1m', memory: '1Mi' }, limits: { cpu: '2' } },
    ],
    [
      'Burstable',
      '[memory max limit to request ratio per Container is 2, but provided ratio is 512.000000]',
      { requests: { cpu: '1m', memory: '32Mi' }, limits: { memory: '32Mi' } },
    ],
  ])('that is %s meets a LimitRange that says: %s', async (qosClass, demand, resources) => {
    const { api, cluster } = await start();
    const refusals = [status(403, 'Forbidden', `pods "belay-canary-" is forbidden: ${demand}`)];
    api.intercept = () => refusals.pop();
    await cluster.probePods.start({ ...probePod, qosClass });
    expect(api.requests[1].body.spec.containers[0].resources).toEqual(resources);
  });

  it.each([
    ['blocked', 403, 'pods "belay-canary-x" is forbidden: minimum cpu usage per Pod is 2, but limit is 1'],
    ['blocked', 403, 'pods "belay-canary-x" is forbidden: exceeded quota: pods'],
    ['blocked', 400, 'admission webhook "policy.example.com" denied the request: unsigned image'],
    ['blocked', 500, 'admission webhook "policy.example.com" denied the request: no'],
    ['blocked', 422, "ValidatingAdmissionPolicy 'p' with binding 'b' denied request: no"],
    [
      'denied',
      403,
      'pods is forbidden: User "kubernetes-admin" cannot create resource "pods" in API group ""',
    ],
    ['denied', 403, 'pods "belay-canary-" is forbidden: not yet ready to handle request'],
    ['unreachable', 500, 'Internal error occurred: failed calling webhook "policy.example.com"'],
  ])('is %s by %i %s', async (kind, code, message) => {
    const { api, cluster } = await start();
    api.intercept = () => status(code, '', message);
    const error = await failureOf(cluster.probePods.admit(probePod));
    expect(error).toMatchObject({ kind, message: expect.stringContaining(message) });
  });

  it('is stopped with its grace period, and stopping it again is fine', async () => {
    const { api, cluster } = await start();
    const pod = await cluster.probePods.start(probePod);
    await cluster.probePods.stop(pod);
    await cluster.probePods.stop(pod);
    expect(api.requests[1]?.body).toEqual({ preconditions: { uid: pod.uid } });
  });

  it('is discarded at once, and no other pod with it', async () => {
    const { api, cluster } = await start();
    await cluster.probePods.start(probePod);
    const elsewhere = await cluster.probePods.start({ ...probePod, node: 'w2' });
    putPod(api, 'kube-proxy', { metadata: { namespace: 'kube-system' } });
    await cluster.probePods.discard('w1');
    expect(api.requests.at(-1)?.body.gracePeriodSeconds).toBe(0);
    expect((await cluster.pods.list()).map(({ name }) => name)).toEqual([elsewhere.name, 'kube-proxy']);
  });

  it('has its own warnings as evidence, the latest last', async () => {
    const { api, cluster } = await start();
    const pod = await cluster.probePods.start(probePod);
    const event = (reason: string, second: number, type = 'Warning', uid = pod.uid): void =>
      api.put('/api/v1/namespaces/kube-system/events', {
        metadata: { name: reason },
        involvedObject: { uid },
        type,
        reason,
        message: 'no\nnetwork',
        eventTime: null,
        lastTimestamp: `2026-01-02T03:04:0${second}Z`,
      });
    event('Second', 2);
    event('First', 1);
    event('Pulled', 3, 'Normal');
    event('Foreign', 4, 'Warning', 'another');
    expect(await cluster.probePods.warnings(pod)).toEqual(['First: no network', 'Second: no network']);
  });
});
