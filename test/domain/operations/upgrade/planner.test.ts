import { describe, expect, it } from 'vitest';
import type { ClusterState } from '../../../../src/domain/facts/cluster-state.ts';
import { reportOn } from '../../../../src/domain/operations/upgrade/planner.ts';
import { stepOf } from '../../../../src/domain/plan/node-plan.ts';
import { visitsOf } from '../../../../src/domain/plan/plan.ts';
import { node, pod, clusterState } from '../../support/cluster-states.ts';

const TO = '1.34.3';

const visits = (seen: ClusterState) =>
  visitsOf(reportOn(seen).plan).map(
    ({ node, nodePlan }) => `${node.name} ${stepOf(nodePlan, 'kubeadm')?.command}`,
  );
const blockers = (seen: ClusterState) =>
  reportOn(seen).findings.flatMap(({ severity, id }) => (severity === 'blocker' ? id : []));

describe('the order', () => {
  it('is control planes, of which the first applies, then workers as people count', () => {
    const nodes = ['w10', 'cp2', 'w9', 'cp1'].map((name) => node(name));
    expect(visits(clusterState(TO, nodes))).toEqual(['cp1 apply', 'cp2 node', 'w9 node', 'w10 node']);
  });

  it('leaves finished nodes out, and puts a half-done one first whatever its version', () => {
    const halfDone = node('w3', TO, { unschedulable: true, markedBy: 'earlier' });
    const nodes = [node('cp1', TO), node('cp2'), node('w1', TO), node('w2'), halfDone];
    expect(visits(clusterState(TO, nodes))).toEqual(['cp2 node', 'w3 node', 'w2 node']);
  });

  it('applies again where an earlier apply may not have ended', () => {
    const interrupted = node('cp1', TO, { kubeletVersion: '1.33.4' });
    const seen = clusterState(TO, [node('w1', TO), interrupted]);
    expect(visits(seen)).toEqual(['cp1 apply']);
  });

  it('of 5,000 nodes fits into one payload', () => {
    const workers = Array.from({ length: 5000 }, (_, index) => node(`worker-${index}.rack-7.example.org`));
    const { plan } = reportOn(clusterState(TO, [node('cp1'), ...workers]));
    expect(JSON.stringify(plan).length).toBeLessThan(512 * 1024);
  });
});

describe('blockers', () => {
  const lease = { upgradeId: 'other', to: TO, startedBy: 'someone', reserved: [] };
  const bare = pod('bare', { controller: undefined });

  it.each<[string, ClusterState, string[]]>([
    ['a healthy cluster', clusterState(TO, [node('cp1'), node('w1')]), []],
    ['a downgrade', clusterState('1.33.3', [node('cp1')]), ['downgrade']],
    ['a minor of which no release is known', clusterState('1.35.0', [node('cp1')]), ['minor-skipped']],
    ['a kubelet 3 minors behind', clusterState(TO, [node('cp1'), node('w1', '1.31.0')]), []],
    ['a kubelet 4 minors behind', clusterState(TO, [node('cp1'), node('w1', '1.30.0')]), []],
    [
      'a Windows kubelet 4 minors behind',
      clusterState(TO, [node('cp1'), node('w1', '1.30.0', { os: 'windows' })]),
      ['kubelet-too-old'],
    ],
    [
      'API servers 2 minors apart',
      clusterState(TO, [node('cp1'), node('cp2', '1.31.0')]),
      ['control-plane-skew'],
    ],
    ['an open upgrade', clusterState(TO, [node('cp1')], { lease }), ['upgrade-open']],
    ['one that is taken over', clusterState(TO, [node('cp1')], { lease, takeOver: true }), []],
    [
      'another machine at the address',
      clusterState(TO, [node('cp1', '1.33.4', { machineId: 'x' })]),
      ['wrong-machine'],
    ],
    [
      'a node that is not ready',
      clusterState(TO, [node('cp1', '1.33.4', { ready: false })]),
      ['node-unhealthy'],
    ],
    [
      'a pod with no controller',
      clusterState(TO, [node('cp1'), node('w1')], { pods: [bare] }),
      ['pods-unmanaged'],
    ],
    [
      'the same on a finished node',
      clusterState(TO, [node('cp1', TO), node('w1', TO)], { pods: [bare] }),
      [],
    ],
  ])('for %s', (_, seen, ids) => {
    expect(blockers(seen)).toEqual(ids);
  });
});
