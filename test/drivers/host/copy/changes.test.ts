import { expect, it } from 'vitest';
import { objectAt } from '../../../../src/drivers/host/copy/changes.ts';

const kind = (plural: string, group: string, isNamespaced: boolean) => ({
  kind: plural,
  plural,
  group,
  version: 'v1',
  isNamespaced,
});
const KINDS = [
  kind('nodes', '', false),
  kind('services', '', true),
  kind('deployments', 'apps', true),
  kind('clusterroles', 'rbac.authorization.k8s.io', false),
  kind('services', 'serving.example.com', true),
];

it.each([
  ['minions/w1', 0, { name: 'w1' }],
  ['services/specs/shop/web', 1, { namespace: 'shop', name: 'web' }],
  ['deployments/shop/web', 2, { namespace: 'shop', name: 'web' }],
  ['clusterroles/system:node', 3, { name: 'system:node' }],
  ['serving.example.com/services/shop/web', 4, { namespace: 'shop', name: 'web' }],
])("reads etcd's key %s", (key, at, object) => {
  expect(objectAt(key, KINDS)).toEqual({ kind: KINDS[at], ...object });
});

it.each(['masterleases/10.0.0.1', 'ranges/serviceips', 'services/endpoints/shop/web'])(
  'passes over %s',
  (key) => {
    expect(objectAt(key, KINDS)).toBeUndefined();
  },
);
