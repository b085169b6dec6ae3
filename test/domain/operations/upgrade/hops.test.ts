import { describe, expect, it } from 'vitest';
import type { InspectedNode } from '../../../../src/domain/facts/cluster-state.ts';
import { reportOn } from '../../../../src/domain/operations/upgrade/planner.ts';
import { stepOf, plannedRuntimeOf } from '../../../../src/domain/plan/node-plan.ts';
import { visitsOf } from '../../../../src/domain/plan/plan.ts';
import { clusterStepsOf } from '../../../../src/domain/rollout/cluster-steps.ts';
import { applyCommand, refusalOf } from '../../../../src/domain/rollout/commands.ts';
import { newRollout } from '../../../../src/domain/rollout/rollout.ts';
import { statusOf } from '../../../../src/domain/rollout/status.ts';
import { DEFAULT_SPEC, type Spec } from '../../../../src/domain/spec.ts';
import { minorOf } from '../../../../src/domain/version.ts';
import { node, clusterState } from '../../support/cluster-states.ts';

const VIA = Array.from({ length: 12 }, (_, step) => `1.${25 + step}.1`);

function planFor(to: string, nodes: InspectedNode[], options: Partial<Spec> = {}) {
  return reportOn(clusterState(to, nodes, { spec: { ...DEFAULT_SPEC, to, via: VIA, ...options } })).plan;
}

const visitsFor = (...inputs: Parameters<typeof planFor>) => visitsOf(planFor(...inputs));

function story(...inputs: Parameters<typeof planFor>) {
  const plan = planFor(...inputs);
  const waits = clusterStepsOf(plan).filter(({ phase }) => phase.kind === 'await-resume');
  return visitsOf(plan).flatMap(({ node, nodePlan, index }) => [
    ...(waits.some(({ visitsBefore }) => visitsBefore === index) ? ['wait'] : []),
    `${node.name} ${nodePlan.kubeletFrom}>${nodePlan.kubeletTo} ${stepOf(nodePlan, 'kubeadm')?.command}`,
  ]);
}

describe('several minors', () => {
  it('move the control plane hop by hop, and a worker once', () => {
    expect(story('1.34.3', [node('cp1', '1.31.4'), node('cp2', '1.31.4'), node('w1', '1.31.4')])).toEqual([
      ...['cp1 1.31.4>1.32.1 apply', 'cp2 1.31.4>1.32.1 node', 'wait'],
      ...['cp1 1.32.1>1.33.1 apply', 'cp2 1.32.1>1.33.1 node', 'wait'],
      ...['cp1 1.33.1>1.34.3 apply', 'cp2 1.33.1>1.34.3 node', 'w1 1.31.4>1.34.3 node'],
    ]);
  });

  it('do not wait when told not to', () => {
    expect(story('1.34.3', [node('cp1', '1.31.4')], { betweenHops: 'continue' })).not.toContain('wait');
  });

  it('finish a hop that another tool began, on the version that it chose', () => {
    expect(story('1.34.3', [node('cp1', '1.33.4'), node('cp2', '1.32.0')])).toEqual([
      ...['cp2 1.32.0>1.33.4 node', 'wait'],
      ...['cp1 1.33.4>1.34.3 apply', 'cp2 1.33.4>1.34.3 node'],
    ]);
  });

  it('first bring up a kubelet that the next hop would leave behind', () => {
    expect(story('1.34.3', [node('cp1'), node('w1', '1.30.0'), node('w2', '1.31.0')])).toEqual([
      ...['w1 1.30.0>1.33.4 node', 'cp1 1.33.4>1.34.3 apply'],
      ...['w1 1.33.4>1.34.3 node', 'w2 1.31.0>1.34.3 node'],
    ]);
  });

  it('change containerd on the last visit alone, and take a snapshot before each hop', () => {
    const visits = visitsFor('1.34.3', [node('cp1', '1.32.1')], { runtime: { version: '2.1.4' } });
    expect(
      visits.map(({ nodePlan }) => [
        plannedRuntimeOf(nodePlan)?.to,
        stepOf(nodePlan, 'snapshot-etcd') !== undefined,
      ]),
    ).toEqual([
      [undefined, true],
      ['2.1.4', true],
    ]);
  });

  it('never break the skew policy, and drain no worker more often than it demands', () => {
    for (let from = 29; from <= 35; from++) {
      for (let to = from + 1; to <= 36; to++) {
        for (let lag = 0; lag <= 3; lag++) {
          const minors = { cp1: from, w1: from - lag } as Record<string, number>;
          const visits = visitsFor(`1.${to}.1`, [
            node('cp1', `1.${from}.1`),
            node('w1', `1.${from - lag}.1`),
          ]);
          for (const { node, nodePlan } of visits) {
            minors[node.name] = minorOf(nodePlan.kubeletTo);
            expect([0, 1, 2, 3]).toContain(minors.cp1 - minors.w1);
          }
          expect(minors).toEqual({ cp1: to, w1: to });
          expect(visits.filter(({ node }) => node.name === 'w1')).toHaveLength(
            Math.ceil((to - from + lag) / 3),
          );
        }
      }
    }
  });
});

describe('a node with several visits', () => {
  const visits = visitsFor('1.34.3', [node('cp1'), node('w1', '1.30.0')]);

  it('is shown once, at the visit that it has come to', () => {
    const rollout = newRollout(visits.length);
    rollout.states[0] = 'done';
    expect(statusOf(visits, rollout, 1, 0)).toMatchObject({
      done: 0,
      total: 2,
      nodes: [{ name: 'w1', kubeletFrom: '1.33.4' }, { name: 'cp1' }],
    });
  });

  it('is neither skipped nor put back where that would leave it too far behind', () => {
    const rollout = newRollout(visits.length);
    expect(refusalOf({ verb: 'skip', node: 'w1' }, visits, rollout)).toContain('further behind');
    rollout.states[0] = 'done';
    expect(refusalOf({ verb: 'rollback', node: 'w1' }, visits, rollout)).toBeUndefined();
    rollout.states[1] = 'done';
    expect(refusalOf({ verb: 'rollback', node: 'w1' }, visits, rollout)).toContain('a later hop has begun');
    applyCommand({ verb: 'skip', node: 'w1' }, visits, rollout);
    expect(rollout.states).toEqual(['done', 'done', 'skipped']);
  });
});
