import { expect, it } from 'vitest';
import { DEFAULT_SPEC } from '../../../src/domain/spec.ts';
import { inspected, reportFor } from '../support/planned-nodes.ts';

const withRuntime = { spec: { ...DEFAULT_SPEC, to: '1.34.3', runtime: { version: '1.7.27' } } };

function foundOn(fapolicydReadsFiles, fields = {}) {
  const { found } = reportFor([inspected('w1', { fapolicydReadsFiles })], fields);
  return found.filter((finding) => finding.includes('fapolicyd'));
}

it('the plan says that the trust files will change, only where fapolicyd runs', () => {
  expect(foundOn(true)).toEqual(['info fapolicyd-trust-changes']);
  expect(foundOn(undefined, withRuntime)).toEqual([]);
});

it('a runtime from a release file is blocked where fapolicyd cannot be told of it', () => {
  expect(foundOn(false, withRuntime)).toEqual(['blocker fapolicyd-reads-no-files']);
  expect(foundOn(false)).toEqual([]);
});
