// The real drain and drivers, against the answers that operators and their webhooks give.
import { describe, expect, it } from 'vitest';

import { drain } from '../../../src/activities/drain/drain.ts';
import { Attempt } from '../../../src/activities/execution/attempt.ts';
import { releaseCluster } from '../../../src/activities/rollout/clean-up.ts';
import { DEFAULT_SPEC } from '../../../src/domain/spec.ts';
import { type Json, status } from './fake-api.ts';
import { failureOf, putNode, putPod, start } from './harness.ts';

const denial = (code: number, reason: string, words: string) =>
  status(code, reason, `admission webhook "operator.example.com" denied the request: ${words}`);
const ownedBy = (apiVersion: string, kind: string) => ({
  metadata: { ownerReferences: [{ apiVersion, kind, name: 'owner', controller: true }] },
});

/** One node with one pod. No outage is waited for, so an answer that is taken for one fails the step. */
async function cluster(pod: Json = ownedBy('core.strimzi.io/v1beta2', 'StrimziPodSet')) {
  const started = await start();
  putNode(started.api, 'w1');
  putPod(started.api, 'db', pod);
  const run = (work, { whenBlocked = 'wait', ...deadlines }: Json = {}) => {
    const spec = {
      ...DEFAULT_SPEC,
      pollIntervalMs: 1,
      drain: { ...DEFAULT_SPEC.drain, whenBlocked },
      deadlinesMs: { ...DEFAULT_SPEC.deadlinesMs, unreachable: 0, budget: 0, ...deadlines },
    };
    const attempt = new Attempt(
      () => ({ cluster: started.cluster }),
      spec,
      'drain',
      new AbortController().signal,
    );
    return attempt.run(() => work(attempt, { upgradeId: 'u1', node: { name: 'w1' }, spec }, true));
  };
  const requestsOf = (method: string) => started.api.requests.filter((request) => request.method === method);
  return { ...started, run, requestsOf };
}

describe('a drain whose eviction is not let through', () => {
  const SPENT = { metadata: { name: 'db' }, spec: { selector: {} }, status: { disruptionsAllowed: 0 } };
  const BUDGETS = '/apis/policy/v1/namespaces/shop/poddisruptionbudgets';

  it.each([
    ["Strimzi's 500", denial(500, '', 'its operator will move it')],
    ["OpenKruise's 403", denial(403, 'Forbidden', 'its budget is spent')],
    ['a bare denial', status(400, '', 'admission webhook "a.b.c" denied the request without explanation')],
    ['a denial that says NotFound', denial(404, 'NotFound', 'no such workload')],
    [
      'a policy',
      status(
        422,
        'Invalid',
        `pods "db" is forbidden: ValidatingAdmissionPolicy 'a' with binding 'b' denied request: no`,
      ),
    ],
    [
      'a webhook that is down',
      status(500, 'InternalError', 'Internal error occurred: failed calling webhook "a.b.c": EOF'),
    ],
    [
      'a budget below zero',
      status(
        403,
        'Forbidden',
        'poddisruptionbudget.policy "db" is forbidden: pdb disruptions allowed is negative',
      ),
    ],
  ])('waits for the pod to be moved: %s', async (_, reply) => {
    const { api, run, requestsOf } = await cluster();
    api.intercept = ({ method }) => {
      if (method !== 'POST') return undefined;
      if (requestsOf('POST').length === 3) api.objects.delete('/api/v1/namespaces/shop/pods/db');
      return reply;
    };
    await run(drain);
    expect(requestsOf('POST')).toHaveLength(3);
  });

  it.each([429, 500])("halts with the webhook's words, and never deletes the pod (%i)", async (code) => {
    const { api, run, requestsOf } = await cluster();
    api.put(BUDGETS, SPENT);
    api.intercept = ({ method }) => (method === 'POST' ? denial(code, '', 'not in sync') : undefined);
    expect(await failureOf(run(drain, { whenBlocked: 'delete', drain: 50 }))).toMatchObject({
      kind: 'blocked',
      message: expect.stringContaining('shop/db is held by an admission webhook'),
      details: { seen: [expect.stringContaining('not in sync')] },
    });
    expect(requestsOf('DELETE')).toEqual([]);
  });

  it('may be deferred', async () => {
    const { api, run } = await cluster();
    api.intercept = ({ method }) => (method === 'POST' ? denial(500, '', 'not now') : undefined);
    expect((await failureOf(run(drain, { whenBlocked: 'defer' }))).details.id).toBe('drain-deferred');
  });

  it('takes a denied deletion for no outage either', async () => {
    const { api, run } = await cluster();
    api.put(BUDGETS, SPENT);
    api.intercept = ({ method }) =>
      ({ POST: status(429, 'TooManyRequests', 'spent'), DELETE: denial(403, 'Forbidden', 'protected') })[
        method
      ];
    expect(await failureOf(run(drain, { whenBlocked: 'delete', drain: 50 }))).toMatchObject({
      kind: 'blocked',
      details: { seen: [expect.stringContaining('protected')] },
    });
  });
});

describe("OpenKruise's kinds", () => {
  const KRUISE = 'apps.kruise.io/v1beta1';

  it("leave a DaemonSet's pod on the node, while an orphan of Kubernetes' own stops the drain", async () => {
    const { api, run, requestsOf } = await cluster(ownedBy(KRUISE, 'DaemonSet'));
    await run(drain);
    expect(requestsOf('POST')).toEqual([]);
    putPod(api, 'db', ownedBy('apps/v1', 'DaemonSet'));
    expect((await failureOf(run(drain))).message).toBe('no controller would bring back shop/db');
  });

  it('are looked up in their own group', async () => {
    const {
      api,
      cluster: { pods },
    } = await cluster(ownedBy(KRUISE, 'StatefulSet'));
    api.put(`/apis/${KRUISE}/namespaces/shop/daemonsets`, { metadata: { name: 'agent' } });
    expect(await pods.daemonSetExists('shop', 'agent', KRUISE)).toBe(true);
    expect(await pods.daemonSetExists('shop', 'agent')).toBe(false);

    const spec = { replicas: 9, selector: { matchLabels: { other: 'pods' } } };
    api.put('/apis/apps/v1/namespaces/shop/statefulsets', { metadata: { name: 'owner' }, spec });
    const [{ controller }] = await pods.onNode('w1');
    expect(await pods.ofWorkload({ namespace: 'shop', ...controller })).toMatchObject({
      pods: [{ name: 'db' }],
      wanted: undefined,
    });
  });
});

describe('cluster-autoscaler', () => {
  const DISABLED = 'cluster-autoscaler.kubernetes.io/scale-down-disabled';
  const annotationsIn = (api) => api.objects.get('/api/v1/nodes/w1').metadata.annotations;

  it.each([{}, { [DISABLED]: 'true' }, { [DISABLED]: 'false' }])(
    'may not remove a node from its cordon until the clean-up, which leaves %j as it was',
    async (annotations) => {
      const {
        api,
        cluster: { nodes },
        run,
      } = await cluster();
      putNode(api, 'w1', { metadata: { annotations } });
      await nodes.cordon('w1', 'taken-over');
      await nodes.cordon('w1', 'u1');
      await nodes.uncordon('w1', 'u1');
      expect(annotationsIn(api)[DISABLED]).toBe('true');
      await run(releaseCluster);
      expect(annotationsIn(api)).toEqual(annotations);
    },
  );

  it('may not remove a node that stays cordoned, even one that an earlier release cordoned', async () => {
    const {
      api,
      cluster: { nodes },
      run,
    } = await cluster();
    const annotations = { 'kube-belay/upgrade': 'u1' };
    putNode(api, 'w1', { metadata: { annotations }, spec: { unschedulable: true } });
    await nodes.cordon('w1', 'u1');
    expect(await run(releaseCluster)).toEqual(['w1']);
    expect(annotationsIn(api)[DISABLED]).toBe('true');
  });
});
