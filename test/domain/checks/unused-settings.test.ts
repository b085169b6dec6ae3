import { expect, it } from 'vitest';
import { requireSomeReboot } from '../../../src/domain/checks/unused-settings.ts';
import { reportOn } from '../../../src/domain/operations/upgrade/planner.ts';
import { DEFAULT_SPEC } from '../../../src/domain/spec.ts';
import { node, clusterState } from '../support/cluster-states.ts';

const to = '1.34.3';

function unusedIn(settings: object, nodes = [node('cp1'), node('w1')]) {
  const report = reportOn(clusterState(to, nodes, { spec: { ...DEFAULT_SPEC, to, ...settings } }));
  requireSomeReboot(report);
  return report.findings
    .filter(({ id }) => id.endsWith('-unused'))
    .map(({ severity, message }) => `${severity}: ${message}`);
}

it('names the nodes that --reboot always passes over, and blocks where that is all of them', () => {
  const always = { reboot: 'always' };
  expect(unusedIn(always)).toEqual([]);
  expect(unusedIn(always, [node('cp1', to), node('w1')])).toEqual([
    expect.stringContaining('warning: --reboot always has no effect on cp1:'),
  ]);
  expect(unusedIn(always, [node('cp1', to), node('w1', to)])).toEqual([
    expect.stringMatching(/^blocker: --reboot always has no effect on cp1.* w1:/),
  ]);
  expect(unusedIn({ reboot: 'if-needed' }, [node('cp1', to)])).toEqual([]);
});

it('names a release of --via that the upgrade does not pass through', () => {
  const old = [node('cp1', '1.32.1'), node('w1', '1.32.1')];
  expect(unusedIn({ via: ['1.33.2'] }, old)).toEqual([]);
  expect(unusedIn({ via: ['1.23.2', '1.33.4'] }, old)).toEqual([
    'warning: --via names 1.23.2, but this upgrade passes through 1.33.4',
  ]);
});

it('names a checksum for a runtime that stays', () => {
  const sha256 = 'a'.repeat(64);
  expect(unusedIn({ runtime: { sha256, version: '2.1.4' } })).toEqual([]);
  expect(unusedIn({ runtime: { sha256 } })).toEqual([expect.stringContaining('no --runtime-version')]);
});
