// What a plan says of objects as operators write them, from the API's answers to its findings.
import { describe, expect, it } from 'vitest';

import { withPreflight } from '../../../src/activities/facts/preflight-queries.ts';
import { checkDrains } from '../../../src/domain/checks/drains.ts';
import { checkPods } from '../../../src/domain/checks/pods.ts';
import { nodeBoundPodOf } from '../../../src/domain/proof/proof.ts';
import { changed, node, clusterState } from '../../domain/support/cluster-states.ts';
import type { FakeApi, Json } from './fake-api.ts';
import { putNode, putPod, start } from './harness.ts';

const READY = { conditions: [{ type: 'Ready', status: 'True' }] };

function putOwned(api: FakeApi, name: string, labels: Json, spec: Json = {}, status: Json = READY) {
  const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'db', controller: true }];
  putPod(api, name, { metadata: { labels, ownerReferences }, spec: { containers: [], ...spec }, status });
}

async function planned(
  plant: (api: FakeApi) => void,
  { from = '1.33.4', to = '1.34.3', hasSeLinux = false } = {},
) {
  const { api, cluster } = await start();
  for (const name of ['w1', 'w2'])
    putNode(api, name, { metadata: { labels: { name } }, status: { ...READY, allocatable: { pods: '9' } } });
  plant(api);
  api.intercept = ({ path }) =>
    path.endsWith('accessreviews') ? { code: 201, body: { status: { allowed: true } } } : undefined;
  const nodes = ['w1', 'w2'].map((name) => changed(node(name, from), {}, { conditions: { hasSeLinux } }));
  const looked = await withPreflight(
    { cluster },
    clusterState(to, nodes, { pods: await cluster.pods.list() }),
  );
  return [...checkPods(looked), ...checkDrains(looked)].filter(({ id }) => id !== 'pods-fit-nowhere');
}

function putSpentBudget(api: FakeApi, matchLabels: Json, owner?: string) {
  api.put('/apis/policy/v1/namespaces/shop/poddisruptionbudgets', {
    metadata: { name: 'db', namespace: 'shop', ownerReferences: owner && [{ apiVersion: owner }] },
    spec: { minAvailable: 1, selector: { matchLabels } },
    status: { expectedPods: 1, currentHealthy: 1, desiredHealthy: 1, disruptionsAllowed: 0 },
  });
}

const [HELD, BLOCKS] = ['budget-held-by-operator', 'budget-allows-nothing'];

describe.each([
  ['CloudNativePG', 'postgresql.cnpg.io/v1', { 'cnpg.io/cluster': 'db' }, 'cnpg.io/instanceRole', 'primary'],
  ['an older CloudNativePG', 'postgresql.cnpg.io/v1', { 'cnpg.io/cluster': 'db' }, 'role', 'primary'],
  ['Zalando', undefined, { application: 'spilo', 'cluster-name': 'db' }, 'spilo-role', 'master'],
])("the budget of %s's primary", (_, owner, database, role, primary) => {
  const replica = { ...database, [role]: 'replica' };
  const ofAnother = { ...replica, 'cnpg.io/cluster': 'other', 'cluster-name': 'other' };
  it.each([
    ['a replica on another node', HELD, replica, { nodeName: 'w2' }, READY],
    ['a replica beside it that can move', HELD, replica, {}, READY],
    ['a replica beside it that cannot', BLOCKS, replica, { nodeSelector: { name: 'w1' } }, READY],
    ['a replica that is not ready', BLOCKS, replica, { nodeName: 'w2' }, {}],
    ["another database's replica", BLOCKS, ofAnother, { nodeName: 'w2' }, READY],
    ['only a connection pooler', BLOCKS, database, { nodeName: 'w2' }, READY],
  ])('with %s is %s', async (_, id, labels, spec, status) => {
    const findings = await planned((api) => {
      putSpentBudget(api, { ...database, [role]: primary }, owner);
      putOwned(api, 'db-0', { ...database, [role]: primary });
      putOwned(api, 'db-1', labels, spec, status);
    });
    const remedy = expect.stringContaining(
      id === HELD ? 'the drain waits' : 'a ready replica on another node',
    );
    expect(findings).toMatchObject([{ id, remedy }]);
  });
});

it.each([
  ['brokers, with the Drain Cleaner', 'events-kafka', 'strimzi-drain-cleaner', HELD],
  ['brokers, without it', 'events-kafka', 'web', BLOCKS],
  ['Kafka Connect, which it passes over', 'events-connect', 'strimzi-drain-cleaner', BLOCKS],
])("Strimzi's budget of %s", async (_, name, app, id) => {
  const findings = await planned((api) => {
    putSpentBudget(api, { 'strimzi.io/name': name }, 'kafka.strimzi.io/v1beta2');
    putOwned(api, `${name}-0`, { 'strimzi.io/name': name });
    putOwned(api, app, { app });
  });
  expect(findings).toMatchObject([{ id }]);
});

it("has the proof expect the pod of OpenKruise's DaemonSet, by its group", async () => {
  const { api, cluster } = await start();
  const owner = { apiVersion: 'apps.kruise.io/v1beta1', kind: 'DaemonSet', name: 'agent' };
  putPod(api, 'agent-x', { metadata: { ownerReferences: [{ ...owner, controller: true }] } });
  expect((await cluster.pods.onNode('w1')).map(nodeBoundPodOf)).toEqual([{ ...owner, namespace: 'shop' }]);
});

it.each([
  [
    'cluster-autoscaler-status',
    [{ id: 'autoscaler-adds-old-nodes', remedy: expect.stringContaining('1.34.3') }],
  ],
  ['other', []],
])('knows cluster-autoscaler by its ConfigMap: %s', async (name, expected) => {
  const plant = (api: FakeApi) =>
    api.put('/api/v1/namespaces/scaling/configmaps', { metadata: { name, namespace: 'scaling' } });
  expect(await planned(plant)).toMatchObject(expected);
});

describe('two pods that share a claim under SELinux', () => {
  const TO_37 = { from: '1.36.3', to: '1.37.0', hasSeLinux: true };
  const labelled = (level: string, more = {}) => ({ seLinuxOptions: { level, ...more } });
  const RECURSIVE = { seLinuxChangePolicy: 'Recursive' };
  const sharing =
    (a: Json, b: Json, ofContainer?: Json, seLinuxMount = true) =>
    (api: FakeApi) => {
      api.put('/apis/storage.k8s.io/v1/csidrivers', { metadata: { name: 'disk' }, spec: { seLinuxMount } });
      api.put('/api/v1/persistentvolumes', {
        metadata: { name: 'pv' },
        spec: { csi: { driver: 'disk' }, claimRef: { namespace: 'shop', name: 'data' } },
      });
      const volumes = [{ name: 'v', persistentVolumeClaim: { claimName: 'data' } }];
      const volumeMounts = [{ name: 'v' }];
      putOwned(api, 'a', {}, { volumes, securityContext: a, containers: [{ volumeMounts }] });
      const containers = [{ volumeMounts, securityContext: ofContainer }];
      putOwned(api, 'b', {}, { volumes, securityContext: b, containers, nodeName: 'w2' });
    };
  const [NAMED, NONE] = [
    /^shop\/a\W.*shop\/b share the claim shop\/data/,
    /of disk .* none that run now do$/,
  ];

  it.each([
    ['different levels', sharing(labelled('s0:c1'), labelled('s0:c2')), NAMED],
    ["a container's own level", sharing(labelled('s0:c1'), labelled('s0:c1'), labelled('s0:c2')), NAMED],
    ['different types', sharing(labelled('s0', { type: 'a_t' }), labelled('s0', { type: 'b_t' })), NAMED],
    ['a privileged one with no label', sharing(labelled('s0:c1'), {}, { privileged: true }), NAMED],
    ['one that has opted out', sharing(labelled('s0:c1'), { ...labelled('s0:c1'), ...RECURSIVE }), NAMED],
    [
      'both opted out',
      sharing({ ...labelled('s0:c1'), ...RECURSIVE }, { ...labelled('s0:c2'), ...RECURSIVE }),
      NONE,
    ],
    ['a type that the node fills in', sharing(labelled('s0:c1'), labelled('s0:c1', { type: 'a_t' })), NONE],
    ['no labels', sharing({}, {}), NONE],
  ])('are warned of on the way to 1.37: %s', async (_, plant, message) => {
    expect(await planned(plant, TO_37)).toMatchObject([
      { id: 'selinux-volume-shared', severity: 'warning', message: expect.stringMatching(message) },
    ]);
  });

  it.each([
    ['with no SELinux', { hasSeLinux: false }, true],
    ['before 1.37', { from: '1.35.6', to: '1.36.3' }, true],
    ['once the nodes are past it', { from: '1.37.0', to: '1.37.1' }, true],
    ['where the driver takes no label', {}, false],
  ])('are not %s', async (_, fields, seLinuxMount) => {
    const plant = sharing(labelled('s0:c1'), labelled('s0:c2'), undefined, seLinuxMount);
    expect(await planned(plant, { ...TO_37, ...fields })).toEqual([]);
  });
});
