import { expect, it } from 'vitest';
import { reportOn } from '../../../src/domain/operations/upgrade/planner.ts';
import { DEFAULT_SPEC } from '../../../src/domain/spec.ts';
import { node, clusterState } from '../support/cluster-states.ts';

const token = { variable: 'TOKEN' };

it.each([
  ['http://health.invalid/ready', token, ['blocker']],
  ['http://127.0.0.1.invalid/ready', token, ['blocker']],
  ['http://health.invalid/ready', undefined, []],
  ['https://health.invalid/ready', token, []],
  ['http://localhost:9090', token, []],
  ['http://[::1]:9090', token, []],
])('a gate at %s with the token %j gives the plan %j', (url, given, severities) => {
  const gates = [{ kind: 'http', url, token: given }];
  const spec = { ...DEFAULT_SPEC, to: '1.34.3', gates, ignore: ['gate-token-exposed'] };
  const { findings } = reportOn(clusterState('1.34.3', [node('cp1')], { spec }));
  expect(findings.filter(({ id }) => id === 'gate-token-exposed').map(({ severity }) => severity)).toEqual(
    severities,
  );
});
