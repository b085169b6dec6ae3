import { execFileSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';
import { plannedNodesOf } from '../../../src/domain/checks/planned-node.ts';
import { BelayError } from '../../../src/domain/errors.ts';
import { flagsIn } from '../../../src/domain/facts/flags-and-config.ts';
import { reportOn } from '../../../src/domain/operations/upgrade/planner.ts';
import { stepOf } from '../../../src/domain/plan/node-plan.ts';
import { rehearsalGroupsOf, trialsOf } from '../../../src/domain/plan/rehearsal.ts';
import { clusterState } from '../support/cluster-states.ts';
import { FLAGS_FILE, GIB, inspected, kubelet, place, reportFor } from '../support/planned-nodes.ts';

const NOTHING = { verdicts: new Map(), failures: [], unpullable: [] };

function plannedNodes(nodes, fields = {}, to = '1.34.3') {
  const seen = clusterState(to, nodes, fields);
  return plannedNodesOf(seen, reportOn(seen).plan);
}

/** As if this program had rejected these. */
function judged(node, program: string, rejections: object[], kubeadmConfigs = {}) {
  const seen = { kubeadmConfigs };
  const [[, planned]] = plannedNodes([node], { preflight: seen });
  const trial = trialsOf(planned).find((each) => each.program === program);
  const verdicts = new Map([
    [node.name, [{ trial, rejections: rejections.map((each) => ({ said: 'no', ...each })) }]],
  ]);
  return reportFor([node], { preflight: seen, rehearsal: { ...NOTHING, verdicts } });
}

function controlPlane(live: string[], intended: string[], parts = {}, isExact = true) {
  const manifest = (words: string[], own = {}) => ({
    'kube-apiserver': { path: '/api.yaml', flags: flagsIn(words, '/api.yaml'), parts: own },
  });
  return inspected(
    'cp1',
    { manifests: manifest(live, parts) },
    { intended: { manifests: manifest(intended), isExact } },
  );
}

describe('hand edits', () => {
  const edited = (config: object, shared: object, patchText = '') =>
    reportFor(
      [inspected('cp1', { kubelet: kubelet([], config), patches: { kubeletconfiguration: patchText } })],
      {
        preflight: { kubeadmConfigs: { kubelet: shared } },
      },
    );

  it('are not seen in what only kubeadm’s versions and nodes differ in', () => {
    const own = { containerRuntimeEndpoint: 'unix:///a', imageMaximumGCAge: '0s', logging: { verbosity: 0 } };
    expect(edited(own, { containerRuntimeEndpoint: '', crashLoopBackOff: {} }).found).toEqual([]);
    expect(edited({ maxPods: 200 }, { maxPods: 110 }, 'maxPods: 200').found).toEqual([]);
    expect(reportFor([controlPlane(['--a=1', '--initial-cluster=x'], ['--a=1'])]).found).toEqual([]);
  });

  it('are kept where they only add, and the plan holds their names alone', () => {
    const { findings, plan } = edited({ evictionHard: { 'memory.available': '1Gi' } }, {});
    expect(findings).toMatchObject([
      { id: 'hand-edit-kept', diff: ['- evictionHard.memory.available: "1Gi"'] },
    ]);
    expect(stepOf(plan.nodePlans[0], 'kubeadm').keeps).toEqual(['kubelet evictionHard.memory.available']);
  });

  it('block where kubeadm sets another value, with a diff', () => {
    const { findings, plan } = reportFor([controlPlane(['--a=mine'], ['--a=theirs', '--b=new'])]);
    expect(findings).toMatchObject([
      { id: 'hand-edit-lost', severity: 'blocker', diff: ['- --a=mine', '+ --a=theirs'] },
      { id: 'setting-arrives', diff: ['+ --b=new'] },
    ]);
    expect(stepOf(plan.nodePlans[0], 'kubeadm').keeps).toBeUndefined();
  });

  it('are judged only by what they add where the installed kubeadm is of another minor', () => {
    expect(reportFor([controlPlane(['--a=1', '--c=1'], ['--a=2', '--b=1'], {}, false)]).found).toEqual([
      'info hand-edit-kept',
      'info check-not-run',
    ]);
  });

  it("are not kept where one may stand in the place of kubeadm's own", () => {
    const { found, plan } = reportFor([
      controlPlane(['--authorization-config=/a'], ['--authorization-mode=RBAC']),
    ]);
    expect(found).toEqual(['blocker hand-edit-lost']);
    expect(stepOf(plan.nodePlans[0], 'kubeadm').keeps).toBeUndefined();
  });

  it('show no secret', () => {
    const node = controlPlane(
      ['--oidc-secret=hush', '--url=https://me:hush@a/', '--token-auth-file=/t'],
      [],
      { 'env KEY': '"hush"' },
    );
    const report = JSON.stringify(reportFor([node]));
    expect(report).not.toContain('hush');
    expect(report).toContain('--token-auth-file=/t');
  });

  it('are dropped, and no blocker, where the new version rejects them', () => {
    const api = judged(controlPlane(['--old=1'], []), 'kube-apiserver', [{ kind: 'flag', name: 'old' }]);
    const node = inspected('cp1', { kubelet: kubelet([], { featureGates: { Gone: true } }) });
    const own = judged(node, 'kubelet', [{ kind: 'gate', name: 'Gone' }], { kubelet: {} });
    for (const { found, plan } of [api, own]) {
      expect(found).toEqual(['warning hand-edit-dropped']);
      expect(stepOf(plan.nodePlans[0], 'kubeadm').keeps).toBeUndefined();
    }
  });
});

describe('what the new version rejects', () => {
  const flagged = inspected('cp1', { kubelet: kubelet(['--old=1', '--feature-gates=A=true,Gone=false']) });

  it('is nothing where it took all', () => expect(judged(flagged, 'kubelet', []).found).toEqual([]));

  it.each([
    ['flag', 'old', 'blocker flag-removed', FLAGS_FILE],
    ['gate', 'Gone', 'blocker feature-gate-removed', FLAGS_FILE],
    ['field', 'stale', 'warning config-field-ignored', 'config.yaml'],
    ['setting', '', 'blocker setting-rejected', 'its settings'],
  ])('names a %s and where it is set', (kind, name, finding, source) => {
    const { found, findings } = judged(flagged, 'kubelet', [{ kind, name }]);
    expect(found).toEqual([finding]);
    expect(findings[0].message).toContain(source);
  });

  it('names the ConfigMap, in both of its forms', () => {
    for (const extraArgs of [
      { 'enable-admission-plugins': 'A,Gone' },
      [{ name: 'enable-admission-plugins', value: 'Gone' }],
    ]) {
      const { findings } = judged(inspected('cp1'), 'kube-apiserver', [{ kind: 'plugin', name: 'Gone' }], {
        cluster: { apiServer: { extraArgs } },
      });
      expect(findings).toMatchObject([
        { id: 'admission-plugin-rejected', remedy: expect.stringContaining('edit configmap kubeadm-config') },
      ]);
    }
  });

  it.each([
    ['A="--old=1 --old-one=2"', 'A=" --old-one=2"'],
    ['A="--v=2 --old x"', 'A="--v=2 "'],
    ['A=--old --v=2', 'A= --v=2'],
  ])('has a remedy that takes the flag out of %s', (before, after) => {
    const [{ remedy }] = judged(flagged, 'kubelet', [{ kind: 'flag', name: 'old' }]).findings;
    const command = remedy.slice(remedy.indexOf('sed')).replace(' -i', '').replace(FLAGS_FILE, '');
    expect(execFileSync('sh', ['-c', command], { input: before, encoding: 'utf8' })).toBe(after);
  });

  it('is asked once for nodes that differ only in their addresses, on a control-plane node', () => {
    const nodes = ['w1', 'cp1', 'w2'].map((name) =>
      inspected(name, { kubelet: kubelet([`--node-ip=${name}`], { address: name }) }),
    );
    const groups = rehearsalGroupsOf(plannedNodes([...nodes, inspected('w3', { system: 'Rocky' })]));
    expect(groups.map((group) => group.map(([{ name }]) => name))).toEqual([['cp1', 'w1', 'w2'], ['w3']]);
    expect(new Set(groups[0].map(([, planned]) => JSON.stringify(trialsOf(planned)))).size).toBe(1);
  });

  it('is not asked on a node that the files would bring near to evictions', () => {
    const cramped = inspected('cp1', { places: [place('kubelet', { freeBytes: 10 * GIB })] });
    expect(rehearsalGroupsOf(plannedNodes([cramped, inspected('w1')]))[0].map(([{ name }]) => name)).toEqual([
      'w1',
      'cp1',
    ]);
  });

  it('leaves out the flag that kubeadm 1.35 strips from its own file', () => {
    const tried = (source: string) => {
      const flags = flagsIn(['--pod-infra-container-image=a'], source);
      const [[, planned]] = plannedNodes(
        [inspected('cp1', { kubelet: kubelet([], {}, { flags }) }, {}, '1.34.3')],
        {},
        '1.35.0',
      );
      return trialsOf(planned)[0].flags.length;
    };
    expect([tried('/var/lib/kubelet/kubeadm-flags.env'), tried(FLAGS_FILE)]).toEqual([0, 1]);
  });
});

it.each([
  ['blocker staging-fails', true, 'E: no such package'],
  ['blocker glibc-too-old', true, "containerd: /lib/libc.so.6: version `GLIBC_2.34' not found"],
  ['warning check-not-run', false, 'no room'],
])('a rehearsal that fails gives %s', (finding, isVerdict, line) => {
  const fault = {
    node: 'w1',
    what: 'staging',
    isVerdict,
    error: new BelayError('blocked', 'failed', { seen: [line] }),
  };
  expect(reportFor([inspected('w1')], { rehearsal: { ...NOTHING, failures: [fault] } }).found).toEqual([
    finding,
  ]);
});

it('an image that cannot be pulled is a blocker', () => {
  const unpullable = [{ node: 'w1', image: 'r/pause:9', said: 'not found' }];
  expect(reportFor([inspected('w1')], { rehearsal: { ...NOTHING, unpullable } }).found).toEqual([
    'blocker image-unpullable',
  ]);
});
