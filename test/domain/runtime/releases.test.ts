import { describe, expect, it } from 'vitest';
import { withRuntimeSupply } from '../../../src/activities/runtime/supply.ts';
import { downloadsFor } from '../../../src/domain/artifacts/downloads.ts';
import { mirrorContents } from '../../../src/domain/artifacts/mirror-contents.ts';
import { BelayError } from '../../../src/domain/errors.ts';
import { reportOn } from '../../../src/domain/operations/upgrade/planner.ts';
import { plannedRuntimeOf } from '../../../src/domain/plan/node-plan.ts';
import { visitPhasesOf } from '../../../src/domain/plan/plan.ts';
import { hasBlockers } from '../../../src/domain/plan/report.ts';
import { reviewedCrio, reviewedOf, withReviewedJumps } from '../../../src/domain/plan/saved-plan.ts';
import { ociProblem } from '../../../src/domain/proof/proof.ts';
import { runtimeChangeFor } from '../../../src/domain/runtime/change.ts';
import { DEFAULT_SPEC } from '../../../src/domain/spec.ts';
import { changed, oci, pod, setup, clusterState } from '../support/cluster-states.ts';
import { inspected } from '../support/planned-nodes.ts';

const running = (name, version) => ({ name, version, versionOnDisk: version, stale: false });
const on = (node, name, version, conditions = {}, kubernetes = '1.33.4') =>
  inspected(node, conditions, { runtime: running(name, version) }, kubernetes);
const targeted = (nodes, spec, fields = {}) =>
  clusterState('1.34.3', nodes, { spec: { ...DEFAULT_SPEC, to: '1.34.3', ...spec }, ...fields });
const found = (report, id) => report.findings.filter((finding) => finding.id === id);
const failing = (id) => () => Promise.reject(new BelayError('blocked', id, { id }));

describe('CRI-O follows Kubernetes', () => {
  const cluster = [on('cp1', 'cri-o', '1.32.9', {}, '1.32.1')];
  const newestPatch = async (series, product) => `${series}.${product === 'cri-o' ? 7 : 99}`;
  const planned = async (artifacts, spec = {}) =>
    reportOn(await withRuntimeSupply({ artifacts }, targeted(cluster, { via: ['1.33.4'], ...spec })));
  const releases = ({ plan }) => plan.nodePlans.map((nodePlan) => plannedRuntimeOf(nodePlan).to);

  it('to the newest release of each minor on the way, or last to the one that was named', async () => {
    expect(releases(await planned({ newestPatch }))).toEqual(['1.33.7', '1.34.7']);
    expect(releases(await planned({ newestPatch }, { runtime: { version: '1.34.1' } }))).toEqual([
      '1.33.7',
      '1.34.1',
    ]);
  });

  it('to the first where a mirror names none, but not where it gives no answer', async () => {
    expect(releases(await planned({ newestPatch: failing('download-missing') }))).toEqual([
      '1.33.0',
      '1.34.0',
    ]);
    await expect(planned({ newestPatch: failing('download-failed') })).rejects.toThrow('download-failed');
  });

  it('to the releases that a saved plan has', async () => {
    const saved = reviewedOf(await planned({ newestPatch }));
    expect(['1.33', '1.34', '1.3'].map((series) => reviewedCrio(saved, series))).toEqual([
      '1.33.7',
      '1.34.7',
      undefined,
    ]);
  });

  it('in a mirror too, where a checksum is that of the named release alone', async () => {
    const spec = { ...DEFAULT_SPEC, runtime: { version: '1.34.1', sha256: 'abc' } };
    const order = { versions: ['1.33.4', '1.34.3'], arches: ['amd64'], runtime: 'cri-o', spec };
    const bundles = (await mirrorContents({ newestPatch }, order)).filter(({ url }) => url.includes('cri-o'));
    expect(bundles.map(({ url, sha256 }) => [url.split('/').at(-1), sha256])).toEqual([
      ['cri-o.amd64.v1.33.7.tar.gz', undefined],
      ['cri-o.amd64.v1.34.1.tar.gz', 'abc'],
    ]);
  });

  it('and keeps a runc that was named, though the node has it', () => {
    const spec = { ...DEFAULT_SPEC, to: '1.34.3', runtime: { oci: { name: 'runc', version: '1.3.3' } } };
    const has = setup({ oci: oci('runc', { version: '1.3.3' }) });
    expect(runtimeChangeFor(spec, running('cri-o', '1.33.2'), has)).toMatchObject({ ociVersion: '1.3.3' });
  });
});

describe("containerd's version", () => {
  const report = (from, version, spec = {}) =>
    reportOn(targeted([on('cp1', 'containerd', from)], { runtime: { version }, ...spec }));

  it.each([
    ['1.6.20', '1.7.24'],
    ['1.6.20', '2.0.5'],
    ['1.7.24', '2.0.5'],
    ['1.7.24', '2.3.2'],
    ['1.7.27', '1.7.24'],
    ['2.0.5', '2.1.9'],
    ['2.0.5', '2.3.2'],
    ['2.2.0', '2.3.2'],
    ['2.3.2', '2.6.0'],
  ])('may go from %s to %s', (from, to) => {
    expect(found(report(from, to), 'runtime-jump')).toEqual([]);
  });

  it.each([
    ['1.7.24', '2.1.9', 'upgrade it to 2.0, then to 2.1; or go straight to 2.3'],
    ['1.7.24', '2.4.0', 'upgrade it to 2.3, then to 2.4'],
    ['1.7.24', '2.6.0', 'upgrade it to 2.3, then to 2.6'],
    ['1.6.20', '2.3.2', 'upgrade it to 2.0, then to 2.3'],
    ['2.1.9', '2.3.2', 'upgrade it to 2.2, then to 2.3'],
    ['2.1.9', '1.7.24', expect.stringContaining('stay on 2.1')],
    ['1.7.24', '1.6.20', expect.stringContaining('stay on 1.7')],
  ])('may not go from %s to %s', (from, to, remedy) => {
    expect(found(report(from, to), 'runtime-jump')).toMatchObject([
      { severity: 'blocker', node: 'cp1', remedy },
    ]);
  });

  it('may jump where that is overridden, or was reviewed in a saved plan', () => {
    expect(hasBlockers(report('1.7.24', '2.1.9'))).toBe(true);
    expect(hasBlockers(report('1.7.24', '2.1.9', { ignore: ['runtime-jump'] }))).toBe(false);
    expect(hasBlockers(withReviewedJumps(report('1.7.24', '2.1.9')))).toBe(false);
  });

  it('is advised to go from 1.7 to 2.3', () => {
    const old = reportOn(targeted([on('cp1', 'containerd', '1.7.24', {}, '1.35.0')], { to: '1.36.0' }));
    expect(found(old, 'runtime-too-old')[0].remedy).toBe('with --runtime-version, upgrade containerd to 2.3');
  });
});

describe("containerd's static archive", () => {
  const planned = async (system, runtime, wantsStaticContainerd = false) => {
    const node = changed(on('cp1', 'containerd', '1.7.24', { system }), {
      layout: { controlPlane: 'kubespray' },
    });
    const drivers = { listedHosts: [{ name: node.address, wantsStaticContainerd }] };
    const supplied = await withRuntimeSupply(drivers, targeted([node], { runtime }));
    const { plan } = reportOn(supplied);
    const [, { url }] = downloadsFor(plan.nodePlans[0], supplied.spec).find(([piece]) => piece === 'release');
    return [
      url.split('/').at(-1),
      visitPhasesOf(plan).at(-1).inventoryLines.includes('containerd_static_binary: true'),
    ];
  };
  const [RHEL_8, RHEL_9] = ['Rocky Linux 8.10 glibc 2.28', 'Rocky Linux 9.6 glibc 2.34'];

  it.each([
    [RHEL_8, { version: '2.3.2' }, false],
    [RHEL_9, { version: '2.3.2' }, true],
    [RHEL_9, { version: '2.3.2', static: true }, false],
  ])(
    'goes to %s with %j, and into the lines for Kubespray (inventory: %s)',
    async (system, runtime, wants) => {
      expect(await planned(system, runtime, wants)).toEqual([
        'containerd-static-2.3.2-linux-amd64.tar.gz',
        true,
      ]);
    },
  );

  it.each([
    [RHEL_9, { version: '2.3.2' }],
    [RHEL_8, { version: '2.0.5' }],
    [RHEL_8, { version: '2.3.2', static: false }],
    [RHEL_8, { version: '2.3.2', sha256: 'abc' }],
  ])('does not go to %s with %j', async (system, runtime) => {
    expect(await planned(system, runtime)).toEqual([
      `containerd-${runtime.version}-linux-amd64.tar.gz`,
      false,
    ]);
  });
});

describe('image names with no registry', () => {
  const using = (name, image, fields = {}) =>
    pod(name, { runtimeUse: { shortImages: [image], writesDropIn: false }, ...fields });
  const pods = [
    using('web', 'library/app'),
    using('cache', 'redis'),
    using('agent', 'agent', { controller: { kind: 'DaemonSet', name: 'agent' }, node: 'cp1' }),
    using('gpu', 'gpu', { controller: { kind: 'DaemonSet', name: 'gpu' }, node: 'w9' }),
  ];
  const judged = (names = {}, from = '1.33.2', spec = {}) => {
    const shortNames =
      names instanceof Error
        ? names
        : { searchRegistries: ['docker.io', 'quay.io'], aliases: ['redis'], isEnforced: true, ...names };
    const node = on('cp1', 'cri-o', from, { runtimeFiles: { readOnly: {}, shortNames } });
    return reportOn(targeted([node], spec, { pods }));
  };

  it('block CRI-O 1.34 on a node that searches two, by workload', () => {
    expect(found(judged(), 'short-name-ambiguous')).toMatchObject([
      {
        severity: 'blocker',
        node: 'cp1',
        message: expect.stringMatching(
          /docker.io.*quay.io for agent of DaemonSet shop\/agent(,| and) library\/app of ReplicaSet shop\/web$/,
        ),
      },
    ]);
    expect(
      found(judged({}, '1.33.2', { to: '1.35.0', via: ['1.34.3'] }), 'short-name-ambiguous'),
    ).toHaveLength(1);
  });

  it.each([
    ['one registry', [{ searchRegistries: ['docker.io'] }]],
    ['aliases', [{ aliases: ['redis', 'agent', 'library/app'] }]],
    ['the mode disabled', [{ isEnforced: false }]],
    ['1.34 there already', [{}, '1.34.0', { runtime: { version: '1.34.2' } }]],
    ['a target before 1.34', [{}, '1.32.0', { to: '1.33.9' }]],
  ])('pass with %s', (_, given) => {
    expect(found(judged(...given), 'short-name-ambiguous')).toEqual([]);
  });

  it('are said to be unchecked where the files cannot be read', () => {
    expect(found(judged(new BelayError('blocked', 'not TOML')), 'check-not-run')).toContainEqual(
      expect.objectContaining({ node: 'cp1', message: 'image names with no registry: not checked' }),
    );
  });
});

it.each([
  ['2.3.2', 2, 'cp1', 1],
  ['2.3.2', 3, 'cp1', 1],
  ['2.3.2', 4, 'cp1', 0],
  ['2.3.2', 2, 'w9', 0],
  ['2.3.5', 2, 'cp1', 0],
  ['2.2.5', 2, 'cp1', 0],
])(
  "containerd %s with a root file of version %i, and NVIDIA's toolkit on %s, has %i blockers",
  (version, configVersion, node, blockers) => {
    const cluster = [on('cp1', 'containerd', '2.2.0', { runtimeFiles: { readOnly: {}, configVersion } })];
    const pods = [pod('toolkit', { node, runtimeUse: { shortImages: [], writesDropIn: true } })];
    const report = reportOn(targeted(cluster, { runtime: { version } }, { pods }));
    expect(found(report, 'containerd-drop-in-newer')).toHaveLength(blockers);
  },
);

it('a plan warns of each read-only file that the change will hide', () => {
  const readOnly = { program: '/usr/bin/containerd', config: '/usr/share/containerd/config.toml' };
  const hidden = (runtime) =>
    found(
      reportOn(targeted([on('cp1', 'containerd', '1.7.24', { runtimeFiles: { readOnly } })], { runtime })),
      'runtime-hides-image',
    ).map(({ message }) => /replace (.*), so/.exec(message)[1]);
  expect(hidden({})).toEqual([]);
  expect(hidden({ version: '1.7.27' })).toEqual([readOnly.program]);
  expect(hidden({ oci: { name: 'crun' } })).toEqual([readOnly.config]);
});

describe('the proof of the OCI runtime', () => {
  const [runc, crun] = [oci('runc', { version: '1.3.3' }), oci('crun', { version: '1.21' })];
  const changeOf = (runtime) =>
    runtimeChangeFor({ ...DEFAULT_SPEC, runtime }, running('containerd', '1.7.24'), setup({ oci: runc }));
  const problem = (runtime, configured, ...live) =>
    ociProblem(setup({ oci: configured, monitors: live.map((each) => ({ oci: each })) }), changeOf(runtime))
      ?.message;

  it('believes the live shims, and not the configuration', () => {
    const toCrun = { oci: { name: 'crun' } };
    expect(problem(toCrun, crun, runc)).toBe('containers are made by runc 1.3.3, not crun');
    expect(problem(toCrun, crun, runc, crun)).toBeUndefined();
    expect(problem(toCrun, crun, oci('nvidia-container-runtime'))).toBeUndefined();
  });

  it('fails if it has gone down unasked', () => {
    const older = oci('runc', { version: '1.2.8' });
    expect(problem({ version: '1.7.27' }, older, older)).toContain('from 1.3.3 to 1.2.8');
    expect(problem({ version: '1.7.27' }, runc, runc)).toBeUndefined();
    expect(problem({ oci: { name: 'runc', version: '1.2.8' } }, older, older)).toBeUndefined();
  });
});
