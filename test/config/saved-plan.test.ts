import { readdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { describe, expect, it } from 'vitest';
import { readSavedPlan, writeSavedPlan } from '../../src/config/saved-plan.ts';
import { jsonSchema } from '../../src/config/schema.ts';
import { loadSettings } from '../../src/config/settings.ts';
import { reportOn } from '../../src/domain/operations/upgrade/planner.ts';
import { driftFrom, reviewedOf } from '../../src/domain/plan/saved-plan.ts';
import { DEFAULT_SPEC } from '../../src/domain/spec.ts';
import { node, pod, clusterState } from '../domain/support/cluster-states.ts';
import { written } from './inventory/support.ts';

const EVERY_SETTING = `
to: v1.24.9-rancher1-1
via: [1.23.5]
betweenHops: continue
etcd: { version: 3.5.30, snapshot: false }
runtime: { version: 2.1.4, source: package, static: true, sha256: ${'a'.repeat(64)}, oci: runc@1.3.0, ociSha256: ${'b'.repeat(64)} }
image: { command: 'stage "$BELAY_TO"', backCommand: back }
reboot: always
downloadOnNodes: false
maxUnavailable: 7
maxUnavailablePer: { topology.kubernetes.io/zone: 10%, rack: 2 }
maxFailures: 2
limit: [pool=web, '!w7']
poolOrder: edge
soak: 5m
windows: Sat 22:00-04:00 Europe/Berlin
approval: { drain: all, uncordon: canaries }
ignore: [pods-unmanaged]
drain: { deleteUnmanagedPods: true, gracePeriod: 30s, whenBlocked: defer, skipForPatch: true, steer: false }
newNodes: leave
hooks:
  beforeDrain: { onWorker: ./before.sh, deadline: 2m }
  afterUncordon:
    - onNode: |
        echo one
        echo two
gates:
  - command: test -e open
  - { http: 'https://health.invalid/ready?verbose', tokenFile: token }
  - { prometheus: 'http://prometheus.invalid/', query: up == 1, tokenEnv: TOKEN }
clusterHooks: { beforeHop: { onWorker: ./hop.sh, deadline: 2m } }
clusterGates: { afterUpgrade: { http: 'https://health.invalid/', tokenEnv: TOKEN } }
addons:
  cilium: { versions: [1.17.3], chart: cilium, repository: 'https://charts.invalid', release: kube-system/cilium }
  net: { versions: 1.10.0, manifests: 'net-{version}.yaml', images: site/net, ranges: { 1.10: 1.30- }, irreversible: true }
notify: [{ urlEnv: SLACK, format: slack, events: [halted] }, { urlFile: hook-url }]
kubeadm: { patches: /patches, ignorePreflightErrors: [Swap] }
deadlines: { drain: 1h }
settle: 3s`;

const reportOf = (nodes = [node('cp1'), node('w1')], fields = {}) =>
  reportOn(clusterState('1.34.3', nodes, fields));

describe('a saved plan', () => {
  it.each(['to: 1.34.3', EVERY_SETTING])('gives back every setting: %#', (yaml) => {
    const file = written(yaml);
    const saved = { ...reviewedOf(reportOf()), spec: loadSettings({ file }).spec };
    writeSavedPlan(file, saved, { savedBy: 'test' });
    expect(readSavedPlan(file)).toEqual({ ...saved, digest: expect.stringMatching(/^\w{64}$/) });
    expect(readdirSync(dirname(file))).toEqual(['hosts']);
  });

  it('of format 1 still opens, and fits the cluster that it was made of', () => {
    const saved = readSavedPlan(new URL('saved-plan-1.json', import.meta.url).pathname);
    expect(saved.spec).toMatchObject({ to: '1.34.3', maxUnavailable: 1 });
    expect(driftFrom(saved, reportOf())).toEqual([]);
  });

  it.each([
    ['', 'is empty'],
    ['{"belayPlan": 1, "vis', 'is not whole JSON'],
    ['{"nodes": []}', 'is not a saved plan'],
    ['{"belayPlan": 2}', 'format 2 is newer'],
    ['{"belayPlan": 1, "settings": {}}', 'cluster is missing or invalid'],
    [
      readFileSync(new URL('saved-plan-1.json', import.meta.url), 'utf8').replace('"never"', '"often"'),
      'settings.reboot',
    ],
  ])('that is damaged names the cause: %#', (text, cause) => {
    expect(() => readSavedPlan(written(text))).toThrow(cause);
  });
});

describe('a cluster has changed in a way that matters', () => {
  const lacking = (...forbidden: string[]) => ({
    spec: { ...DEFAULT_SPEC, to: '1.34.3', ignore: ['permissions-missing'] },
    preflight: { forbidden },
  });
  const saved = reviewedOf(
    reportOf(undefined, { checksums: new Map([['url', 'a']]), ...lacking('list events') }),
  );

  it.each([
    [reportOf(undefined, { pods: [pod('new')] }), undefined],
    [reportOf([node('cp1'), node('w1', '1.33.4', { address: 'moved.invalid' })]), undefined],
    [reportOf([node('cp1'), node('w1'), node('w2')]), 'the saved plan has none for it'],
    [reportOf([node('cp1')]), 'it has left the cluster'],
    [
      reportOf([node('cp1'), node('w1', '1.33.2')]),
      'kubelet was to be 1.33.4 → 1.34.3, and would now be 1.33.2 → 1.34.3',
    ],
    [reportOf(undefined, { cluster: { uid: 'other', name: 'test' } }), 'for another cluster'],
    [reportOf(undefined, { checksums: new Map([['url', 'b']]) }), 'url is not a file'],
    [reportOf(undefined, lacking('list events')), undefined],
    [reportOf(undefined, lacking('patch nodes')), 'but not for patch nodes'],
    [reportOf(undefined, { lease: { upgradeId: 'rival' }, takeOver: true }), 'does not take over from rival'],
  ])('%#', (report, words) => {
    expect(driftFrom(saved, report).map(({ message }) => message)).toEqual(
      words ? [expect.stringContaining(words)] : [],
    );
  });
});

it('belay.schema.json is what the settings say (--update writes it)', async () => {
  await expect(`${JSON.stringify(jsonSchema(), null, 2)}\n`).toMatchFileSnapshot('../../belay.schema.json');
});
