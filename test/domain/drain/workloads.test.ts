import { expect, it } from 'vitest';
import { workloadsEvictedFrom, workloadProblem } from '../../../src/domain/drain/workloads.ts';
import { reportOn } from '../../../src/domain/operations/upgrade/planner.ts';
import { stepOf } from '../../../src/domain/plan/node-plan.ts';
import { DEFAULT_SPEC } from '../../../src/domain/spec.ts';
import { node, pod, clusterState } from '../support/cluster-states.ts';

const web = (fields = {}) => pod('web', { node: 'w2', createdAtMs: 0, ...fields });

it('a drain takes away the ready pods that a controller will replace', () => {
  const pods = [
    web(),
    web(),
    web({ ready: false }),
    pod('job', { controller: { kind: 'Job', name: 'job' } }),
    pod('agent', { controller: { kind: 'DaemonSet', name: 'agent' } }),
    pod('bare', { controller: undefined }),
  ];
  expect(workloadsEvictedFrom('w1', pods, 0).workloads).toEqual([
    { namespace: 'shop', kind: 'ReplicaSet', name: 'web', readyPods: 2 },
  ]);
});

it.each([
  ['its replacement is not ready', [web(), web({ createdAtMs: 5000, ready: false })], 2, false],
  ['its replacement was refused', [web()], 2, false],
  [
    'its replacement is ready, though that of another node is not',
    [web({ createdAtMs: 5000 }), web({ ready: false })],
    2,
    true,
  ],
  ['it never left', [web({ node: 'w1' }), web({ ready: false })], 2, true],
  ['it was scaled down', [web()], 1, true],
  ['it was deleted', [], undefined, true],
])('where %s, a workload is back or not', (_, pods, wanted, isBack) => {
  const departure = workloadsEvictedFrom('w1', [web({ node: 'w1' })], 5400);
  expect(workloadProblem(departure, departure.workloads[0], { pods, wanted }) === undefined).toBe(isBack);
});

it.each([
  [{}, true],
  [{ to: '1.34.3' }, undefined],
  [{ reboot: 'always' }, undefined],
  [{ runtime: { version: '1.7.27' } }, undefined],
  [{ drain: {} }, undefined],
])('with %j, a patch goes without a drain: %s', (settings, skips) => {
  const spec = { ...DEFAULT_SPEC, to: '1.33.5', drain: { skipForPatch: true }, ...settings };
  const pods = [pod('bare', { controller: undefined })];
  const { plan, findings } = reportOn(clusterState(spec.to, [node('cp1'), node('w1')], { spec, pods }));
  expect(stepOf(plan.nodePlans.at(-1), 'drain').keepsPods).toBe(skips);
  expect(findings.some(({ id }) => id === 'pods-unmanaged')).toBe(!skips);
});
