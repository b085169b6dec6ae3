import { expect, it } from 'vitest';
import type { InspectedNode } from '../../../../src/domain/facts/cluster-state.ts';
import { reportOn } from '../../../../src/domain/operations/upgrade/planner.ts';
import {
  kubernetesFilesOf,
  plannedRuntimeOf,
  replacesSystem,
  stepOf,
} from '../../../../src/domain/plan/node-plan.ts';
import { visitsOf } from '../../../../src/domain/plan/plan.ts';
import { DEFAULT_SPEC, type Spec } from '../../../../src/domain/spec.ts';
import { changed, node, clusterState } from '../../support/cluster-states.ts';

const image = { stage: 'stage', back: 'back' };

const linuxKit = (name: string, controlPlane = 'image') =>
  changed(node(name), {
    isImmutable: true,
    layout: { installer: 'image', supervisor: 'task', controlPlane },
  });
/** Its /usr is read-only, and its kubelet is in /opt/bin. */
const flatcar = (name: string) => changed(node(name), { isImmutable: true });

function planned(nodes: InspectedNode[], options: Partial<Spec>) {
  const { plan, findings } = reportOn(clusterState('', nodes, { spec: { ...DEFAULT_SPEC, ...options } }));
  return {
    nodePlans: Object.fromEntries(visitsOf(plan).map((visit) => [visit.node.name, visit.nodePlan])),
    ids: findings.map(({ id }) => id).filter((id) => id !== 'api-gap'),
  };
}

it('gives an image to the immutable nodes, with kubeadm only where something reads what that writes', () => {
  const nodes = [linuxKit('cp1', 'kubeadm'), linuxKit('w1'), flatcar('w2'), node('w3')];
  const { nodePlans, ids } = planned(nodes, { to: '1.34.3', image });
  expect(ids).toEqual(['kubelet-outside-image']);
  expect(
    Object.values(nodePlans).map((each) => [
      replacesSystem(each),
      stepOf(each, 'kubeadm')?.command,
      kubernetesFilesOf(each)?.programs.join() ?? '',
    ]),
  ).toEqual([
    [true, 'apply', 'kubeadm'],
    [true, undefined, ''],
    [true, 'node', 'kubeadm'],
    [false, 'node', 'kubeadm,kubelet'],
  ]);
  expect(stepOf(nodePlans.cp1, 'snapshot-etcd')?.snapshotOnly).toBe(true);
});

it("expects the image's runtime only of the visit that boots it", () => {
  const nodes = ['cp1', 'cp2'].map((name) => changed(flatcar(name), {}, { kubeletServer: 'https://lb' }));
  const spec = { ...DEFAULT_SPEC, to: '1.34.3', image, runtime: { version: '2.1.4' } };
  const visits = visitsOf(reportOn(clusterState('', nodes, { spec })).plan);
  expect(visits.map(({ node, nodePlan }) => [node.name, stepOf(nodePlan, 'prove')?.runtime])).toEqual([
    ['cp1', undefined],
    ['cp2', '2.1.4'],
    ['cp1', '2.1.4'],
  ]);
});

it('visits every immutable node when no version tells the images apart, and else only those behind', () => {
  const nodes = [node('cp1'), linuxKit('w1')];
  const visited = (options: Partial<Spec>) => Object.keys(planned(nodes, { image, ...options }).nodePlans);
  expect(visited({})).toEqual(['w1']);
  expect(visited({ to: '1.33.4' })).toEqual([]);
  expect(visited({ runtime: { version: '1.7.24' } })).toEqual([]);
  const { w1 } = planned(nodes, { image, runtime: { version: '2.1.4' } }).nodePlans;
  expect([plannedRuntimeOf(w1), replacesSystem(w1), stepOf(w1, 'prove').runtime]).toEqual([
    undefined,
    true,
    '2.1.4',
  ]);
});

it.each([
  [linuxKit, { to: '1.34.3' }, ['image-command-missing']],
  [linuxKit, { runtime: { version: '2.0.5' } }, ['image-command-missing']],
  [flatcar, { to: '1.34.3' }, []],
  [linuxKit, { image: { stage: 'stage' } }, ['image-no-way-back']],
  [(name: string) => changed(flatcar(name), {}, { containers: [] }), { image }, ['image-command-unused']],
  [node, { image }, ['image-command-unused']],
])('finds what is amiss with the commands: %#', (worker, options, ids) => {
  expect(planned([node('cp1'), worker('w1')], options).ids).toEqual(ids);
});
