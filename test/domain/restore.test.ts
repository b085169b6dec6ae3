import { expect, it } from 'vitest';
import { visitsOf } from '../../src/domain/plan.ts';
import { newRollout } from '../../src/domain/rollout.ts';
import { nextMove } from '../../src/domain/schedule.ts';
import {
  choosePoint,
  restoreReportOn,
  type KeptHost,
  type RestoreSurvey,
} from '../../src/domain/restore-planner.ts';
import { pod } from './surveys.ts';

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
  const origins = [{ upgradeId: 'up', name, kubeletVersion: '1.33.4', ...kept }];
  return {
    name: `host-${name}`,
    address: name,
    arch: 'amd64',
    kubeletVersion: '1.34.3',
    hasControlPlane: false,
    origins,
    ...fields,
  };
}

const controlPlane = { version: '1.33.4', images: [], certificateExpiresAtMs: 200 };
const cp1 = host('cp1', { point: point('up', 10), controlPlane }, { hasControlPlane: true });
const e1 = host('e1', { point: point('up', 10), kubeletVersion: undefined }, { kubeletVersion: undefined });

const seen = (hosts: KeptHost[], nowMs = 100): RestoreSurvey => ({
  nowMs,
  takeOver: false,
  hosts,
  silent: [],
});
const report = (survey: RestoreSurvey) => restoreReportOn(survey, choosePoint(survey, undefined));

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
  expect(workers.map(({ node, profile }) => `${node.name} ${profile.restore?.pointId}`)).toEqual([
    'w2 up',
    'w1 later',
  ]);
});

it('drains a worker only while there is an API', () => {
  const survey = seen([cp1, e1, host('w1')]);
  const firstAct = (given: RestoreSurvey) => visitsOf(report(given).plan)[0]?.profile.restore?.act;
  expect([firstAct(survey), firstAct({ ...survey, cluster: { uid: 'uid', name: 'test' } })]).toEqual([
    'kubelet',
    'drain',
  ]);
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
    origins: [...cp1.origins, { upgradeId: 'later', name: 'cp1', point: point('later', 20) }],
  };
  expect(choosePoint(seen([later]), undefined).upgradeId).toBe('later');
  expect(choosePoint(seen([later]), 'up').upgradeId).toBe('up');
  expect(() => choosePoint({ ...seen([later]), cluster: { uid: 'other', name: 'test' } }, undefined)).toThrow(
    'no host has',
  );
});

it.each<[string, RestoreSurvey, string]>([
  ['a member that is missing', seen([cp1]), 'restore-host-missing'],
  [
    'a control plane that has joined since',
    seen([cp1, e1, host('cp2', {}, { origins: [], hasControlPlane: true })]),
    'restore-host-new',
  ],
  ['a certificate that has expired since', seen([cp1, e1], 300), 'restore-certificate-expired'],
  ['a worker that has joined since', seen([cp1, e1, host('w9', {}, { origins: [] })]), 'kubelet-stays-ahead'],
])('names %s', (_, survey, id) => {
  expect(report(survey).findings.map((finding) => finding.id)).toEqual(expect.arrayContaining([id]));
  expect(report(seen([cp1, e1])).findings.map((finding) => finding.id)).toEqual(['api-gap']);
});
