import { describe, expect, it } from 'vitest';
import { repairReportOn } from '../../src/domain/repair-planner.ts';
import { inspected, reportFor } from './prospects.ts';
import { survey } from './surveys.ts';

describe.each(['disk', 'memory', 'PID'] as const)('a node under %s pressure', (pressure) => {
  const w1 = { ...inspected('w1'), pressures: [pressure] };
  const named = { id: 'node-pressure', node: 'w1', message: `the node is under ${pressure} pressure` };

  it('blocks a plan that visits it', () => {
    expect(reportFor([w1]).findings).toMatchObject([{ ...named, severity: 'blocker' }]);
  });

  it('counts against the allowance of a plan that leaves it out', () => {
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
    const patients = [w1, inspected('w2')].map((node) => ({ ...node, symptoms: [flaw] }));
    const { findings, plan } = repairReportOn(survey('1.33.4', patients), patients);
    expect(findings[0]).toMatchObject({ ...named, severity: 'blocker' });
    expect(plan.phases.flatMap(({ rows }) => rows.map(([name]) => name))).toEqual(['w2']);
  });
});
