import { describe, expect, it } from 'vitest';
import { BelayError } from '../../../src/domain/errors.ts';
import { stepOf } from '../../../src/domain/plan/node-plan.ts';
import { DEFAULT_SPEC } from '../../../src/domain/spec.ts';
import { changed } from '../support/cluster-states.ts';
import { inspected, reportFor } from '../support/planned-nodes.ts';

/** What each kubeadm brings. */
const IMAGES = {
  '1.33.4': '3.5.21',
  '1.34.3': '3.6.5',
  '1.35.6': '3.6.6',
  '1.36.3': '3.6.8',
  '1.37.0': '3.7.0',
};
const membersOn = (version: string) => [{ id: '1', endpoint: 'e', healthy: true, isOwn: true, version }];

function stacked(from: string, to: string, running: string, { pin = '', patch = '', extraArgs = {} } = {}) {
  const node = inspected(
    'cp1',
    { patches: { etcd: patch } },
    { etcd: { members: membersOn(running) } },
    from,
  );
  const etcdImages = new Map(Object.entries(IMAGES).map(([hop, tag]) => [hop, `r:5000/etcd:${tag}-0`]));
  const fields = {
    spec: { ...DEFAULT_SPEC, to, via: Object.keys(IMAGES) },
    kubeadm: { version: from, addons: {}, imageConfig: pin ? { etcd: { local: { imageTag: pin } } } : {} },
    preflight: { kubeadmConfigs: { cluster: { etcd: { local: { extraArgs } } } } },
    rehearsal: { verdicts: new Map(), failures: [], unpullable: [], etcdImages },
  };
  return reportFor([node], fields, to).findings.filter(({ id }) => id.startsWith('etcd-'));
}

describe('a stacked etcd that is held on 3.5', () => {
  it('goes as far as 1.35, and blocks the hop to 1.36', () => {
    expect(stacked('1.33.4', '1.35.6', '3.5.16', { pin: '3.5.16-0' })).toEqual([]);
    expect(stacked('1.33.4', '1.37.0', '3.5.16', { pin: 'v3.5.26' })).toMatchObject([
      { id: 'etcd-pin-too-old', severity: 'blocker', message: expect.stringContaining('kubeadm 1.36.3') },
    ]);
    expect(stacked('1.33.4', '1.36.3', '3.6.8', { pin: '3.6.8-0' })).toEqual([]);
  });

  it('blocks from 1.34 if a patch holds it, since kubeadm chooses the flags by its own tag', () => {
    expect(stacked('1.33.4', '1.34.3', '3.5.26', { patch: 'image: r:5000/etcd:3.5.26-0' })).toMatchObject([
      { id: 'etcd-pin-too-old', remedy: "take the image out of etcd's patch" },
    ]);
  });

  it('blocks nothing where the members are newer, as kubeadm then leaves them alone', () => {
    expect(stacked('1.35.6', '1.36.3', '3.6.6', { pin: '3.5.26-0' })).toEqual([]);
  });
});

describe("a stacked etcd's step to a new minor", () => {
  it('is judged in the hop that makes it', () => {
    expect(stacked('1.32.1', '1.33.4', '3.5.16')).toEqual([]);
    expect(stacked('1.33.4', '1.34.3', '3.5.26')).toEqual([]);
    expect(
      stacked('1.32.1', '1.37.0', '3.5.16').map(({ severity, message }) => `${severity}: ${message}`),
    ).toEqual([
      'warning: kubeadm 1.34.3 takes etcd from 3.5.21 to 3.6.5, which is safe only once every member runs 3.5.26 or later',
      'warning: kubeadm 1.37.0 takes etcd from 3.6.8 to 3.7.0, which is safe only once every member runs 3.6.11 or later',
    ]);
    expect(stacked('1.36.3', '1.37.0', '3.6.11')).toEqual([]);
    expect(stacked('1.36.3', '1.37.0', '3.5.26')).toMatchObject([{ id: 'etcd-hop-unsafe' }]);
  });

  it('comes with the advice of a pin only where the run ends before 1.36', () => {
    expect(stacked('1.33.4', '1.35.6', '3.5.21')[0].remedy).toMatch(/imageTag to 3\.5\.26-0.* take it out/);
    expect(stacked('1.33.4', '1.36.3', '3.5.21')[0].remedy).toMatch(/^stop at 1\.35 or earlier/);
  });

  it.each([
    ['1.36.3', '1.37.0', '3.6.11', { 'experimental-max-learners': '2' }, ['--experimental-max-learners']],
    ['1.35.6', '1.36.3', '3.6.6', { 'experimental-max-learners': '2' }, []],
    [
      '1.33.4',
      '1.35.6',
      '3.5.26',
      { 'experimental-initial-corrupt-check': 'true' },
      ['--experimental-initial-corrupt-check'],
    ],
    [
      '1.33.4',
      '1.34.3',
      '3.5.26',
      { 'experimental-initial-corrupt-check': 'true', 'feature-gates': 'A=true' },
      [],
    ],
  ])('from %s to %s on %s with %j is blocked by %j', (from, to, running, extraArgs, flags) => {
    expect(stacked(from, to, running, { extraArgs })).toMatchObject(
      flags.map((subject) => ({ id: 'etcd-flag-rejected', severity: 'blocker', subject })),
    );
  });
});

describe("a host etcd's step to 3.7", () => {
  const found = (running: string, experimental: string[] = [], version = '3.7.0') => {
    const etcd = { members: membersOn(running), service: { isPlainBinary: true, experimental } };
    const node = changed(inspected('cp1'), { layout: { etcd: 'host-service' } }, { etcd });
    return reportFor([node], { spec: { ...DEFAULT_SPEC, etcd: { version } } }).found.filter(
      (each) => !each.endsWith('etcd-minor-final'),
    );
  };

  it('needs 3.6.11 first', () => {
    expect([found('3.6.8'), found('3.6.11')]).toEqual([['blocker etcd-hop-unsafe'], []]);
  });

  it('is blocked by an experimental flag, and loses such a variable', () => {
    const settings = ['--experimental-max-learners', 'ETCD_EXPERIMENTAL_MAX_LEARNERS'];
    expect(found('3.6.11', settings)).toEqual(['blocker etcd-flag-rejected', 'warning etcd-flag-rejected']);
    expect(found('3.6.8', settings, '3.6.11')).toEqual([]);
  });
});

describe('a restore point', () => {
  const planFor = (version: string, tools: string[], fields = {}) => {
    const { plan, found } = reportFor(
      [inspected('cp1', {}, { etcd: { members: membersOn(version), tools } })],
      fields,
    );
    return [stepOf(plan.nodePlans[0], 'snapshot-etcd').backupHosts[0].restorer, found];
  };

  it('gets etcdutl from the release of a member that has no program to restore with', () => {
    expect(planFor('3.6.4', ['etcdctl'])).toEqual(['3.6.4', []]);
    expect(planFor('3.6.4', ['etcdctl', 'etcdutl'])).toEqual([undefined, []]);
    expect(planFor('3.5.21', ['etcdctl'])).toEqual([undefined, []]);
  });

  it('is warned of where that release cannot be fetched', () => {
    const restorerErrors = new Map([['cp1', new BelayError('blocked', 'not in the mirror')]]);
    expect(planFor('3.6.4', ['etcdctl'], { restorerErrors })).toEqual([
      undefined,
      ['warning no-restore-point'],
    ]);
  });
});
