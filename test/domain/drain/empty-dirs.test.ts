import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { readSavedPlan, writeSavedPlan } from '../../../src/config/saved-plan.ts';
import { renewalReportOn } from '../../../src/domain/operations/certificates/renewal.ts';
import { repairReportOn } from '../../../src/domain/operations/repair/planner.ts';
import { reportOn } from '../../../src/domain/operations/upgrade/planner.ts';
import { driftFrom, reviewedOf, withReviewedLoss } from '../../../src/domain/plan/saved-plan.ts';
import { DEFAULT_SPEC } from '../../../src/domain/spec.ts';
import { written } from '../../config/inventory/support.ts';
import { changed, node, pod, clusterState } from '../support/cluster-states.ts';

const SAVED_AT = '2026-03-01T10:00:00.000Z';
const [EARLIER, LATER] = [Date.parse(SAVED_AT) - 60_000, Date.parse(SAVED_AT) + 60_000];

const ofDeployment = (name: string, hash: string, suffix: string, createdAtMs = LATER) =>
  pod(`${name}-${hash}-${suffix}`, {
    usesEmptyDir: true,
    labels: { 'pod-template-hash': hash },
    controller: { kind: 'ReplicaSet', name: `${name}-${hash}` },
    createdAtMs,
  });
const reportWith = (pods, fields = {}) =>
  reportOn(clusterState('1.34.3', [node('cp1'), node('w1')], { pods, ...fields }));
const lossesIn = ({ findings }) =>
  findings.filter(({ id }) => id === 'emptydir-data-lost').map(({ message }) => message);
const driftOf = (saved, pods, fields = {}) =>
  driftFrom(saved, withReviewedLoss(saved, reportWith(pods, fields))).map(
    ({ severity, message }) => `${severity}: ${message}`,
  );
const unnamed = (workload: string) => [
  `blocker: the saved plan does not name the loss of the emptyDir data of ${workload}`,
];

describe('a plan', () => {
  it('names every workload that loses emptyDir data, and no other', () => {
    const withData = (name, fields) => pod(name, { usesEmptyDir: true, ...fields });
    const report = reportWith([
      ofDeployment('cache', 'aaa', 'x'),
      ofDeployment('cache', 'bbb', 'y'),
      withData('db-0', { controller: { kind: 'StatefulSet', name: 'db' } }),
      withData('export-x', { controller: { kind: 'Job', name: 'export' } }),
      withData('shell', { controller: undefined }),
      withData('agent-x', { controller: { kind: 'DaemonSet', name: 'agent' } }),
      withData('finished', { finished: true }),
      withData('elsewhere', { node: 'w9' }),
      pod('stateless'),
    ]);
    const workloads = ['shop/Deployment/cache', 'shop/Job/export', 'shop/Pod/shell', 'shop/StatefulSet/db'];
    expect(report.plan.emptyDirs).toEqual(workloads);
    expect(lossesIn(report)).toEqual([
      `the drains delete the emptyDir data of 5 pods: ${workloads.join(', ')}`,
    ]);
  });

  it('names those of a node that is drained only if it has to be repaired', () => {
    const spec = { ...DEFAULT_SPEC, to: '1.33.5', drain: { ...DEFAULT_SPEC.drain, skipForPatch: true } };
    expect(lossesIn(reportWith([ofDeployment('cache', 'aaa', 'x')], { spec }))).toEqual([
      'if a node needs a drain after all, the drain deletes the emptyDir data of 1 pod: shop/Deployment/cache',
    ]);
  });
});

describe('a saved plan', () => {
  const savedWith = (pods, drain = {}) => {
    const file = written('');
    const spec = { ...DEFAULT_SPEC, to: '1.34.3', drain: { ...DEFAULT_SPEC.drain, ...drain } };
    writeSavedPlan(file, { ...reviewedOf(reportWith(pods)), spec }, {});
    return readSavedPlan(file);
  };

  it('holds for a Deployment that has rolled out, and not for another workload', () => {
    const saved = savedWith([ofDeployment('cache', 'aaa', 'x')]);
    expect(driftOf(saved, [ofDeployment('cache', 'bbb', 'y')])).toEqual([]);
    expect(driftOf(saved, [ofDeployment('uploads', 'aaa', 'x')])).toEqual(unnamed('shop/Deployment/uploads'));
  });

  it("holds for a CronJob's next Job, and does not accept the loss of its data", () => {
    const ofJob = (name) => pod(`${name}-x`, { usesEmptyDir: true, controller: { kind: 'Job', name } });
    const saved = savedWith([ofJob('backup-2900001'), ofJob('export')]);
    const pods = [ofJob('backup-2900002'), ofJob('export')];
    expect(driftOf(saved, pods)).toEqual([]);
    const report = withReviewedLoss(saved, reportWith(pods));
    expect(report.plan.emptyDirs).toEqual(['shop/Job/export']);
    expect(lossesIn(report)).toEqual(['the drains delete the emptyDir data of 1 pod: shop/Job/export']);
  });

  it('holds for a renewal, which drains no node, and neither warns of a loss nor accepts one', () => {
    const spec = { ...DEFAULT_SPEC, maintenance: { kind: 'renewal' } };
    const due = (name) => changed(node(name), {}, { pending: { certificates: 'undrained' } });
    const pods = [ofDeployment('cache', 'aaa', 'x')];
    const now = renewalReportOn(clusterState('1.33.4', [due('cp1'), due('w1')], { spec, pods }), [], []);
    const saved = { ...reviewedOf(now), spec };
    const report = withReviewedLoss(saved, now);
    expect(driftFrom(saved, report)).toEqual([]);
    expect(report.plan.emptyDirs).toEqual([]);
    expect(lossesIn(now)).toEqual([]);
  });

  it('holds for any workload with drain.deleteEmptyDirData', () => {
    expect(driftOf(savedWith([], { deleteEmptyDirData: true }), [ofDeployment('a', 'b', 'c')])).toEqual([]);
  });
});

describe('a plan that was saved with no list of workloads', () => {
  const savedWith = (message?: string) => {
    const plan = JSON.parse(readFileSync(new URL('../../config/saved-plan-1.json', import.meta.url), 'utf8'));
    const findings = message ? [{ id: 'emptydir-data-lost', severity: 'warning', message }] : [];
    return readSavedPlan(written(JSON.stringify({ ...plan, savedAt: SAVED_AT, findings })));
  };
  const old = ofDeployment('old', 'aaa', 'x', EARLIER);

  it('names none if it had no warning', () => {
    expect(driftOf(savedWith(), [old])).toEqual(unnamed('shop/Deployment/old'));
  });

  it('names the workloads of the pods that its warning listed', () => {
    const saved = savedWith('the drains delete the emptyDir data of 1 pod: shop/cache-aaa-x');
    expect(driftOf(saved, [ofDeployment('cache', 'aaa', 'y')])).toEqual([]);
    expect(driftOf(saved, [old])).toEqual(unnamed('shop/Deployment/old'));
  });

  it('neither compares nor accepts the data on a node that is not to be drained', () => {
    const spec = { ...DEFAULT_SPEC, to: '1.33.5', drain: { ...DEFAULT_SPEC.drain, skipForPatch: true } };
    const now = reportWith([old], { spec });
    const saved = { ...reviewedOf(now), emptyDirs: undefined, spec };
    expect(driftOf(saved, [old], { spec })).toEqual([]);
    expect(withReviewedLoss(saved, now).plan.emptyDirs).toEqual([]);
    expect(lossesIn(withReviewedLoss(saved, now))).toEqual([]);
    expect(driftOf({ ...saved, emptyDirs: [] }, [old], { spec })).toEqual(unnamed('shop/Deployment/old'));
  });

  it('and of those that it only counted, which are older than the file', () => {
    const saved = savedWith('the drains delete the emptyDir data of 4 pods: a/a-1, a/b-1, a/c-1 and 1 more');
    expect(driftOf(saved, [old, ofDeployment('new', 'aaa', 'x')])).toEqual(unnamed('shop/Deployment/new'));
  });
});

it('a repair names the emptyDir data on the nodes that a remedy may drain', () => {
  const sick = { ...node('w1'), symptoms: [{ id: 'pods-cannot-start', stage: 'broken', message: '' }] };
  const nodes = [sick, { ...node('w2'), symptoms: [] }];
  const pods = ['w1', 'w2'].map((name) => pod(`on-${name}`, { node: name, usesEmptyDir: true }));
  const spec = { ...DEFAULT_SPEC, reboot: 'if-needed' };
  const report = repairReportOn(clusterState('1.33.4', nodes, { pods, spec }), nodes);
  expect(report.plan.emptyDirs).toEqual(['shop/ReplicaSet/on-w1']);
  expect(lossesIn(report)).toEqual([expect.stringMatching(/: shop\/ReplicaSet\/on-w1$/)]);
});
