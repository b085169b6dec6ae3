import { describe, expect, it } from 'vitest';
import { readSavedPlan } from '../../../src/config/saved-plan.ts';
import { downloadsFor } from '../../../src/domain/artifacts/downloads.ts';
import { reportOn } from '../../../src/domain/operations/upgrade/planner.ts';
import { describeChanges, kubernetesFilesOf, plannedRuntimeOf } from '../../../src/domain/plan/node-plan.ts';
import { DEFAULT_SPEC } from '../../../src/domain/spec.ts';
import { changed, clusterState, node } from '../support/cluster-states.ts';

const OWNER = { manager: 'apt', names: ['containerd'] };

function planned(options, traits = {}, facts = {}, to = '1.33.4') {
  const runtimePackages = { ...OWNER, isShadowed: false, haveOci: false, ...traits };
  const nodes = [node('cp1', to), changed(node('w1'), { runtimePackages, packaged: [], ...facts })];
  const spec = { ...DEFAULT_SPEC, to, runtime: options };
  const { plan, findings } = reportOn(clusterState(to, nodes, { spec }));
  const nodePlan = plan.nodePlans.find(({ role }) => role === 'worker');
  return {
    nodePlan,
    pieces: nodePlan && downloadsFor(nodePlan, spec).map(([piece]) => piece),
    findings: findings.filter(({ id }) =>
      ['runtime-shadowed', 'repository-key-renewed', 'layout-unsupported', 'hand-edit-lost'].includes(id),
    ),
  };
}

describe('a runtime that a package owns', () => {
  const usual = { ...DEFAULT_SPEC.runtime, version: '1.7.27' };

  it('is upgraded by its manager, with no archive', () => {
    const { nodePlan, pieces, findings } = planned(usual);
    expect(plannedRuntimeOf(nodePlan)).toMatchObject({ packages: OWNER, recreatesPods: false });
    expect(describeChanges(nodePlan)).toContain('containerd 1.7.24 → 1.7.27, by apt');
    expect([pieces, findings]).toEqual([[], []]);
  });

  it.each([
    ['that is asked for', { source: 'archive' }],
    ['a checksum names an archive', { sha256: 'a'.repeat(64) }],
    ['the static build is asked for', { static: true }],
    ['an earlier belay began the upgrade', { source: undefined }],
    [
      'an earlier belay saved the plan',
      readSavedPlan(`${import.meta.dirname}/../../config/saved-plan-1.json`).spec.runtime,
    ],
  ])('is shadowed, with a warning, where %s', (_, options) => {
    const { nodePlan, pieces, findings } = planned({ ...usual, ...options });
    expect([plannedRuntimeOf(nodePlan).packages, pieces]).toEqual([undefined, ['release']]);
    expect(findings).toMatchObject([{ id: 'runtime-shadowed', severity: 'warning', node: 'w1' }]);
  });

  it.each([{ isShadowed: true }, { haveOci: true }])('loses its pods first with %o', (traits) => {
    const { nodePlan, findings } = planned(usual, traits);
    expect(plannedRuntimeOf(nodePlan)).toMatchObject({ packages: OWNER, recreatesPods: true });
    expect(findings).toEqual([]);
  });

  it("blocks on an edit of the package's unit, which the new package would lose", () => {
    const editedUnit = '/usr/lib/systemd/system/containerd.service';
    expect(planned(usual, { editedUnit }).findings).toMatchObject([
      { id: 'hand-edit-lost', severity: 'blocker', subject: editedUnit },
    ]);
  });

  it('stays shadowed on its version, until the command of the warning is given', () => {
    const same = { ...usual, version: '1.7.24' };
    const { nodePlan, findings } = planned(same, { isShadowed: true });
    expect(nodePlan).toBeUndefined();
    expect(findings[0].remedy).toContain('--runtime-source package --runtime-version 1.7.24');
    expect(
      plannedRuntimeOf(planned({ ...same, source: 'package' }, { isShadowed: true }).nodePlan).packages,
    ).toEqual(OWNER);
    expect(planned({ ...same, source: 'package' }).nodePlan).toBeUndefined();
  });
});

it("has zypper upgrade a SUSE node's kubelet", () => {
  const facts = { layout: { installer: 'zypper' }, packaged: ['kubeadm', 'kubelet'] };
  const { nodePlan, pieces, findings } = planned({}, {}, facts, '1.34.3');
  expect([kubernetesFilesOf(nodePlan).packages.manager, pieces, findings]).toEqual(['zypper', [], []]);
});

it('tells of a key that it will renew', () => {
  const expiringKeyrings = [
    { path: '/etc/apt/keyrings/k.gpg', expiresAtMs: Date.parse('2026-12-29T10:00Z') },
  ];
  const { findings } = planned({}, {}, { layout: { installer: 'apt' }, expiringKeyrings }, '1.34.3');
  expect(findings).toMatchObject([
    { node: 'w1', message: expect.stringMatching(/k\.gpg is valid only until 2026-12-29/) },
  ]);
});
