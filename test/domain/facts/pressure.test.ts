import { describe, expect, it } from 'vitest';
import { repairReportOn } from '../../../src/domain/operations/repair/planner.ts';
import { clusterState } from '../support/cluster-states.ts';
import { inspected, reportFor } from '../support/planned-nodes.ts';

describe.each(['disk', 'memory', 'PID'] as const)('a node under %s pressure', (pressure) => {
  const w1 = { ...inspected('w1'), pressures: [pressure] };
  const named = { id: 'node-pressure', node: 'w1', message: `the node is under ${pressure} pressure` };

  it('blocks a plan that visits it', () => {
    expect(reportFor([w1]).findings).toMatchObject([{ ...named, severity: 'blocker' }]);
  });

  it('counts against maxUnavailable of a plan that leaves it out', () => {
    expect(reportFor([{ ...w1, isLeftOut: true }, inspected('w2')]).findings).toMatchObject([
      { id: 'nodes-out', severity: 'blocker', message: expect.stringMatching(/^w1 .*under pressure/) },
      { ...named, severity: 'warning' },
      { id: 'nodes-left-out' },
    ]);
  });

  it('is named by doctor, which does not restart it for a lesser flaw', () => {
    const flaw = {
      id: 'kubelet-not-restarted',
      stage: 'fragile',
      message: '',
      cause: '',
      remedy: '',
    } as const;
    const nodesToRepair = [w1, inspected('w2')].map((node) => ({ ...node, symptoms: [flaw] }));
    const { findings, plan } = repairReportOn(clusterState('1.33.4', nodesToRepair), nodesToRepair);
    expect(findings[0]).toMatchObject({ ...named, severity: 'blocker' });
    expect(plan.phases.flatMap(({ rows }) => rows.map(([name]) => name))).toEqual(['w2']);
  });
});
