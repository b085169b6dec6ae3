import { describe, expect, it } from 'vitest';
import { maintenanceReportOn } from '../../../../src/domain/operations/maintenance/planner.ts';
import { describeChanges, stepOf } from '../../../../src/domain/plan/node-plan.ts';
import { visitsOf } from '../../../../src/domain/plan/plan.ts';
import { driftFrom, reviewedOf } from '../../../../src/domain/plan/saved-plan.ts';
import { DEFAULT_SPEC } from '../../../../src/domain/spec.ts';
import { changed, clusterState, node } from '../../support/cluster-states.ts';

function waiting(name: string, updates = [], rebootReasons = [], fields = {}) {
  const available = { manager: 'apt', updates, unread: [], knowsSecurity: true, ...fields };
  return changed(node(name), {}, { pending: { rebootReasons, available } });
}

function reportOn(maintenance, reboot, nodes) {
  const spec = { ...DEFAULT_SPEC, maintenance, reboot };
  return maintenanceReportOn(clusterState('1.33.4', nodes, { spec }));
}

const changesIn = ({ plan }) =>
  Object.fromEntries(visitsOf(plan).map((visit) => [visit.node.name, describeChanges(visit.nodePlan)]));
const blockersIn = ({ findings }) =>
  findings.filter(({ severity }) => severity === 'blocker').map(({ id }) => id);

const PATCH = { kind: 'patch' };
const NODES = [waiting('cp1'), waiting('w1', [['curl', '2']]), waiting('w2', [], ['it asks'])];

describe('which nodes get what', () => {
  it.each([
    [PATCH, 'if-needed', { w1: ['1 update by apt: curl', 'reboot if needed'], w2: ['reboot, as it asks'] }],
    [PATCH, 'never', { w1: ['1 update by apt: curl'] }],
    [{ kind: 'reboot' }, 'if-needed', { w2: ['reboot, as it asks'] }],
  ])('%o with the reboot %s', (maintenance, reboot, changes) => {
    const report = reportOn(maintenance, reboot, NODES);
    expect([changesIn(report), blockersIn(report)]).toEqual([changes, []]);
    expect(report.finished).toEqual(['cp1', 'w1', 'w2'].filter((name) => !(name in changes)));
  });

  it('shows a command as a shell would read it, and says that it cannot be undone', () => {
    const report = reportOn({ kind: 'run', command: ['sh', '-c', 'a; b'] }, 'never', [node('cp1')]);
    expect(changesIn(report)).toEqual({ cp1: ["run sh -c 'a; b'"] });
    expect(report.forecast.irreversible).toEqual(['what the command does']);
  });

  it('reboots a node whose runtime is stale, and expects the one on disk', () => {
    const runtime = { name: 'containerd', version: '1.7.24', versionOnDisk: '1.7.27', stale: true };
    const { plan } = reportOn(PATCH, 'if-needed', [waiting('cp1'), changed(waiting('w1'), {}, { runtime })]);
    expect(plan.nodePlans.map((each) => stepOf(each, 'prove')?.runtime)).toEqual(['1.7.27']);
  });
});

describe('a patch never takes a node for up to date that it could not ask', () => {
  it.each([
    ['patch-unsupported', node('w1')],
    ['repository-unreadable', waiting('w1', [], [], { unread: ['E: no route'] })],
    ['security-updates-unknown', waiting('w1', [], [], { knowsSecurity: false })],
  ])('%s', (id, w1) => {
    expect(blockersIn(reportOn({ ...PATCH, securityOnly: true }, 'never', [waiting('cp1'), w1]))).toEqual([
      id,
    ]);
  });
});

it('refuses a plan that Temporal could not take', () => {
  const updatesOf = (name) =>
    Array.from({ length: 1000 }, (_, at) => [`package-${at}`, `1.0-${name}-${'0'.repeat(20)}`]);
  const nodes = Array.from({ length: 40 }, (_, at) => waiting(`w${at}`, updatesOf(at)));
  expect(blockersIn(reportOn(PATCH, 'never', nodes))).toEqual(['plan-too-large']);
  expect(blockersIn(reportOn(PATCH, 'never', nodes.slice(20)))).toEqual([]);
});

it('holds a saved patch to the versions that were reviewed', () => {
  const withCurl = (version) => reportOn(PATCH, 'never', [waiting('w1', [['curl', version]])]);
  expect(driftFrom(reviewedOf(withCurl('2')), withCurl('2'))).toEqual([]);
  expect(driftFrom(reviewedOf(withCurl('2')), withCurl('3'))).toMatchObject([
    { id: 'plan-outdated', message: 'the package curl was to be 2, and would now be 3' },
  ]);
});

it('warns of an update that apt keeps back, also on a node that it leaves alone', () => {
  const { findings } = reportOn(PATCH, 'never', [
    waiting('cp1', [], [], { keptBack: ['linux-image-amd64'] }),
  ]);
  expect(findings).toMatchObject([{ id: 'updates-kept-back', node: 'cp1' }]);
});
