import { expect, it } from 'vitest';

import type { Reply } from './fake-api.ts';
import { failureOf, putNode, putPod, start } from './harness.ts';

const busy = (seconds = '0'): Reply => ({
  code: 429,
  type: 'text/plain',
  headers: { 'retry-after': seconds },
  body: 'Too many requests, please try again later.\n',
});

it('asks again for a page that the API throttles, and keeps the pages before it', async () => {
  const { api, cluster } = await start();
  for (let n = 0; n < 501; n++) putPod(api, `web-${n}`);
  api.intercept = () => ([2, 3].includes(api.requests.length) ? busy() : undefined);
  expect(await cluster.pods.list()).toHaveLength(501);
  expect(api.requests.map(({ query }) => query.continue)).toEqual([undefined, '500', '500', '500']);
});

it("asks again for a plan's dry run and access reviews", async () => {
  const { api, cluster } = await start();
  api.intercept = () => (api.requests.length === 1 ? busy() : undefined);
  await cluster.probePods.admit({ node: 'w1', qosClass: 'BestEffort', image: 'pause' });
  api.intercept = () =>
    api.requests.length === 3 ? busy() : { code: 201, body: { status: { allowed: true } } };
  expect(await cluster.preflight.forbidden()).toEqual([]);
});

it.each([
  ['ten repeats', '0', 11],
  ['a wait that would be too long', '61', 1],
])('says that the API is throttling, after %s', async (_, seconds, requests) => {
  const { api, cluster } = await start();
  api.intercept = () => busy(seconds);
  const { kind, details } = await failureOf(cluster.identify());
  expect([kind, details.remedy, api.requests.length]).toEqual([
    'unreachable',
    expect.stringContaining('throttling'),
    requests,
  ]);
});

it('repeats no write, and leaves an eviction to the drain', async () => {
  const { api, cluster } = await start();
  putNode(api, 'w1');
  putPod(api, 'web');
  const [pod] = await cluster.pods.onNode('w1');
  api.intercept = ({ method }) => (method === 'GET' ? undefined : busy());
  expect(await cluster.pods.evict(pod!)).toMatchObject({ outcome: 'later' });
  await failureOf(cluster.nodes.cordon('w1', 'u1'));
  expect(api.requests.map(({ method }) => method)).toEqual(['GET', 'POST', 'GET', 'PATCH']);
});

it('stops waiting when its caller does', async () => {
  const { api, connection } = await start();
  const caller = new AbortController();
  const reason = new Error('cancelled');
  api.intercept = () => ({ ...busy('50'), onSent: () => setTimeout(() => caller.abort(reason), 50) });
  await expect(connection.cluster(caller.signal).identify()).rejects.toBe(reason);
  expect(api.requests).toHaveLength(1);
});
