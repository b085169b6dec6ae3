import { expect, it } from 'vitest';
import {
  choosePoint,
  restoreReportOn,
  type KeptHost,
  type RestoreState,
} from '../../../../src/domain/operations/restore/planner.ts';
import { restoringOf, stepOf } from '../../../../src/domain/plan/node-plan.ts';
import { visitsOf } from '../../../../src/domain/plan/plan.ts';
import { newRollout } from '../../../../src/domain/rollout/rollout.ts';
import { nextMove } from '../../../../src/domain/rollout/schedule.ts';
import { pod } from '../../support/cluster-states.ts';

function point(upgradeId: string, takenAtMs: number) {
  const members = ['cp1', 'e1'].map((host) => ({ name: host, peerUrls: [], host }));
  return {
    upgradeId,
    takenAtMs,
    cluster: { uid: 'uid', name: 'test' },
    round: 1,
    source: 'cp1',
    revision: 1,
    keepers: ['cp1', 'e1'],
    members,
  };
}

function host(name: string, kept: object = {}, fields: Partial<KeptHost> = {}): KeptHost {
  const preUpgradeBackups = [{ upgradeId: 'up', name, kubeletVersion: '1.33.4', ...kept }];
  return {
    name: `host-${name}`,
    address: name,
    arch: 'amd64',
    kubeletVersion: '1.34.3',
    hasControlPlane: false,
    preUpgradeBackups,
    ...fields,
  };
}

const controlPlane = { version: '1.33.4', images: [], certificateExpiresAtMs: 200 };
const cp1 = host('cp1', { point: point('up', 10), controlPlane }, { hasControlPlane: true });
const e1 = host('e1', { point: point('up', 10), kubeletVersion: undefined }, { kubeletVersion: undefined });

const seen = (hosts: KeptHost[], nowMs = 100): RestoreState => ({
  nowMs,
  takeOver: false,
  hosts,
  silent: [],
});
const report = (state: RestoreState) => restoreReportOn(state, choosePoint(state, undefined));

it('takes back the kubelets that moved, then stops everything before it starts anything', () => {
  const { plan } = report(seen([cp1, e1, host('w1'), host('w2', {}, { kubeletVersion: '1.33.4' })]));
  expect(visitsOf(plan).map(({ phase, node }) => `${phase} ${node.name}`)).toEqual([
    ...[
      'workers w1',
      'stop cp1',
      'stop e1',
      'start e1',
      'start cp1',
      'prove e1',
      'prove cp1',
      'prove-workers w1',
    ],
  ]);
  expect(plan.to).toBe('1.33.4');
});

it("warns that Kubespray's next run would undo it, on Kubespray alone", () => {
  const ids = (layout) => report(seen([{ ...cp1, layout }, e1])).findings.map(({ id }) => id);
  expect(ids('kubespray')).toContain('kubespray-inventory-ahead');
  expect(ids('kubeadm')).not.toContain('kubespray-inventory-ahead');
});

it('names the emptyDir data that its drains delete', () => {
  const pods = ['w1', 'w2'].map((node) => pod(`on-${node}`, { node, usesEmptyDir: true }));
  const hosts = [cp1, e1, host('w1'), host('w2', {}, { kubeletVersion: '1.33.4' })];
  const { plan, findings } = report({ ...seen(hosts), cluster: { uid: 'uid', name: 'test' }, pods });
  expect(plan.emptyDirs).toEqual(['shop/ReplicaSet/on-w1']);
  expect(findings.map(({ message }) => message)).toContain(
    'the drains delete the emptyDir data of 1 pod: shop/ReplicaSet/on-w1',
  );
});

it('takes a worker that is out first, and one that a later upgrade moved too', () => {
  const hosts = [cp1, e1, host('w1', { upgradeId: 'later' }), host('w2')];
  const workers = visitsOf(report({ ...seen(hosts), nodesOut: ['w2'] }).plan).slice(0, 2);
  expect(workers.map(({ node, nodePlan }) => `${node.name} ${restoringOf(nodePlan)?.pointId}`)).toEqual([
    'w2 up',
    'w1 later',
  ]);
});

it('drains a worker only while there is an API', () => {
  const state = seen([cp1, e1, host('w1')]);
  const drains = (given: RestoreState) =>
    stepOf(visitsOf(report(given).plan)[0].nodePlan, 'restore-kubelet').drains;
  expect([drains(state), drains({ ...state, cluster: { uid: 'uid', name: 'test' } })]).toEqual([false, true]);
});

it('lets an abort wait while etcd is stopped, but not before, after, or where a host has failed', () => {
  const visits = visitsOf(report(seen([cp1, e1])).plan);
  const moveAfter = (...begun: ('done' | 'failed')[]) => {
    const states = visits.map(({ index }) => begun[index] ?? 'waiting');
    return nextMove(visits, { ...newRollout(0), states, aborted: true }, { maxUnavailable: 1 }, 0).kind;
  };
  expect([0, 1, 3, 4].map((count) => moveAfter(...Array(count).fill('done')))).toEqual([
    'finish',
    'start',
    'start',
    'finish',
  ]);
  expect(moveAfter('done', 'failed')).toBe('finish');
});

it('means the latest upgrade unless another is named, and never another cluster', () => {
  const later = {
    ...cp1,
    preUpgradeBackups: [
      ...cp1.preUpgradeBackups,
      { upgradeId: 'later', name: 'cp1', point: point('later', 20) },
    ],
  };
  expect(choosePoint(seen([later]), undefined).upgradeId).toBe('later');
  expect(choosePoint(seen([later]), 'up').upgradeId).toBe('up');
  expect(() => choosePoint({ ...seen([later]), cluster: { uid: 'other', name: 'test' } }, undefined)).toThrow(
    'no host has',
  );
});

it.each<[string, RestoreState, string]>([
  ['a member that is missing', seen([cp1]), 'restore-host-missing'],
  [
    'a control plane that has joined since',
    seen([cp1, e1, host('cp2', {}, { preUpgradeBackups: [], hasControlPlane: true })]),
    'restore-host-new',
  ],
  ['a certificate that has expired since', seen([cp1, e1], 300), 'restore-certificate-expired'],
  [
    'a worker that has joined since',
    seen([cp1, e1, host('w9', {}, { preUpgradeBackups: [] })]),
    'kubelet-stays-ahead',
  ],
])('names %s', (_, state, id) => {
  expect(report(state).findings.map((finding) => finding.id)).toEqual(expect.arrayContaining([id]));
  expect(report(seen([cp1, e1])).findings.map((finding) => finding.id)).toEqual(['api-gap']);
});
