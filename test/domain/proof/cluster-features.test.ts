import { expect, it } from 'vitest';
import { describeComparison } from '../../../src/domain/proof/cluster-features.ts';

it.each([
  [58, 'all 58 work as before'],
  [0, 'none was compared'],
])('describes a comparison of %i features with no loss', (compared, words) => {
  expect(describeComparison({ looks: 2, latest: { compared, lost: [] } })).toEqual([
    `APIServices, webhooks and kinds of object: ${words}`,
  ]);
});
