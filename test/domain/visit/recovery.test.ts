import { expect, it } from 'vitest';
import { recoveryFor } from '../../../src/domain/visit/recovery.ts';

const COURSES = ['forward', 'back', 'broken', 'etcd-member'] as const;
const EXTENTS = ['none', 'touched', 'control-plane', 'restarted', 'changed'] as const;

it.each(['unreachable', 'denied', 'undecided', 'superseded', 'bad-input'] as const)(
  'a failure of the kind %s is no verdict, so belay changes nothing more',
  (kind) => {
    for (const course of COURSES)
      for (const extent of EXTENTS)
        expect(recoveryFor(course, { kind, step: 'prove' }, extent)).toBe('leave');
  },
);

it('a node that has failed goes back as far as it was changed', () => {
  const failure = { kind: 'node-failed', step: 'prove' } as const;
  expect(EXTENTS.map((extent) => recoveryFor('forward', failure, extent))).toEqual([
    'leave',
    'return-to-service',
    'undo-control-plane',
    'roll-back',
    'roll-back',
  ]);
});

it('a rollback that fails is not rolled back', () => {
  for (const extent of EXTENTS)
    expect(recoveryFor('back', { kind: 'node-failed', step: 'prove' }, extent)).not.toBe('roll-back');
});

it('addons that fail leave a node in service only if its kubelet has not been stopped', () => {
  const failure = { kind: 'blocked', step: 'addons' } as const;
  expect(recoveryFor('forward', failure, 'touched')).toBe('stay-in-service');
  expect(recoveryFor('forward', failure, 'changed')).toBe('leave');
});
