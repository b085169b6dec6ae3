import { describe, expect, it } from 'vitest';
import { BelayError } from '../../../src/domain/errors.ts';
import { DEFAULT_SPEC } from '../../../src/domain/spec.ts';
import { changed, setup } from '../support/cluster-states.ts';
import { DAY_MS, GIB, inspected, kubelet, NOW_MS, place, reportFor } from '../support/planned-nodes.ts';

const MIB = 2 ** 20;

const ROTATED = '/var/lib/kubelet/pki/kubelet-client-current.pem';

function certificate(leftDays: number, lifeDays = 365, isRenewed = false, path = '/a.crt') {
  const validToMs = NOW_MS + leftDays * DAY_MS;
  return {
    certificates: [{ path, namedBy: 'b', validFromMs: validToMs - lifeDays * DAY_MS, validToMs, isRenewed }],
  };
}

const checkpoints = (policy: string) => ({ checkpoints: [{ path: '/k/cpu_manager_state', policy }] });
const protecting = kubelet([], { protectKernelDefaults: true });

it('finds nothing on healthy nodes', () => {
  expect(reportFor([inspected('w1')]).found).toEqual([]);
});

describe.each([
  [
    'blocker disk-too-full',
    { places: [place('state', { freeBytes: 200 * MIB })] },
    { places: [place('state', { freeBytes: 400 * MIB })] },
  ],
  [
    'blocker disk-too-full',
    { places: [place('state', { freeBytes: 400 * MIB }), place('programs', { freeBytes: 400 * MIB })] },
    {
      places: [
        place('state', { freeBytes: 400 * MIB }),
        place('programs', { freeBytes: 400 * MIB, mount: '/usr' }),
      ],
    },
  ],
  [
    'blocker inodes-exhausted',
    { places: [place('state', { freeInodes: 10 })] },
    { places: [place('state', { freeInodes: undefined })] },
  ],
  [
    'warning disk-pressure-ahead',
    { places: [place('images', { freeBytes: 15.1 * GIB })] },
    { places: [place('images', { freeBytes: 16 * GIB })] },
  ],
  [
    'warning disk-pressure-ahead',
    { kubelet: kubelet([], { evictionHard: { 'nodefs.available': '50Gi' } }) },
    {
      kubelet: kubelet([], { evictionHard: { 'memory.available': '1Gi' } }),
      places: [place('images', { freeBytes: GIB })],
    },
  ],
  [
    'blocker read-only-destination',
    { places: [place('programs', { isWritable: false })] },
    { places: [place('runtime', { isWritable: false })] },
  ],
  [
    'blocker noexec-destination',
    { places: [place('programs', { isNoexec: true })] },
    { places: [place('state', { isNoexec: true })] },
  ],
  ['warning kernel-too-old', { kernel: '4.18.0-553.el8.x86_64' }, { kernel: '4.19.0' }],
  ['warning clock-skew', { aheadMs: [40_000, 42_000] }, { aheadMs: [-90_000, 90_000] }],
  ['blocker clock-skew', { aheadMs: [-900_000, -898_000] }, { aheadMs: [20_000, 22_000] }],
  ['blocker certificate-expired', certificate(-1, 365, true), certificate(100)],
  ['warning certificate-expiring', certificate(10), certificate(31)],
  ['warning certificate-expiring', certificate(10, 365, true), certificate(31, 365, true)],
  ['warning certificate-expiring', certificate(5, 6), certificate(5, 6, false, ROTATED)],
  ['warning certificate-expiring', certificate(0.05, 1, false, ROTATED), certificate(0.2, 1, false, ROTATED)],
  ['blocker file-missing', { missingFiles: [{ path: '/a', namedBy: 'b' }] }, {}],
  ['blocker file-missing', { missingPatches: '/etc/patches' }, {}],
  ['blocker manifest-duplicate', { strayManifests: ['/etcd.yaml.bak'] }, {}],
  ['blocker kubelet-config-broken', { kubelet: kubelet([], {}, { configFlaw: 'no YAML' }) }, {}],
  [
    'blocker swap-on',
    { swaps: ['/swap'] },
    { swaps: ['/swap'], kubelet: kubelet([], { failSwapOn: false }) },
  ],
  [
    'blocker swap-on',
    { swaps: ['/swap'], kubelet: kubelet(['--fail-swap-on'], { failSwapOn: false }) },
    { swaps: ['/swap'], kubelet: kubelet([], { failSwapOn: true }, { dropIns: { failSwapOn: false } }) },
  ],
  [
    'blocker kernel-defaults-refused',
    { sysctls: { 'kernel.panic': '0' }, kubelet: protecting },
    { sysctls: { 'kernel.panic': '0' } },
  ],
  [
    'blocker checkpoint-policy-changed',
    { kubelet: kubelet([], { cpuManagerPolicy: 'static' }, checkpoints('none')) },
    { kubelet: kubelet(['--cpu-manager-policy', 'static'], {}, checkpoints('static')) },
  ],
  [
    'blocker node-name-mismatch',
    { hostname: 'w1.example.com' },
    { hostname: 'other', kubelet: kubelet(['--hostname-override=W1']) },
  ],
  [
    'blocker node-name-mismatch',
    { hostname: 'ip', kubelet: kubelet(['--cloud-provider=external']) },
    { hostname: 'ip', kubelet: kubelet(['--cloud-provider=aws']) },
  ],
  [
    'warning kubelet-settings-changed',
    { kubelet: kubelet(['--v=4'], {}, { runningFlags: [] }) },
    { kubelet: kubelet(['--v=4']) },
  ],
  [
    'warning kubelet-settings-changed',
    { kubelet: kubelet([], {}, { configModifiedMs: 9000 }) },
    { kubelet: kubelet([], {}, { configModifiedMs: 2000 }) },
  ],
])('%s', (finding, fires, quiet) => {
  const found = (conditions) => reportFor([inspected('w1', conditions), inspected('w2')]).found;
  it('fires', () => expect(found(fires)).toEqual([finding]));
  it('stays quiet', () => expect(found(quiet)).toEqual([]));
});

it('blocks on a kernel that kubeadm 1.32 and 1.33 refuse', () => {
  const node = inspected('w1', { kernel: '4.18.0' }, {}, '1.32.3');
  expect(reportFor([node], {}, '1.33.4').found).toEqual(['blocker kernel-too-old']);
});

it('judges the configuration that kubeadm will write, but for what a patch sets', () => {
  const seen = { kubeadmConfigs: { kubelet: { cpuManagerPolicy: 'static' } } };
  const found = (patches = {}) =>
    reportFor([inspected('cp1', { kubelet: kubelet([], {}, checkpoints('none')), patches })], {
      preflight: seen,
    }).found;
  expect(found()).toContain('blocker checkpoint-policy-changed');
  expect(found({ kubeletconfiguration: 'cpuManagerPolicy: none' })).toEqual([]);
});

it('blocks on an edited unit only where its package is replaced', () => {
  const edited = inspected('w1', { editedUnits: ['/usr/lib/10-kubeadm.conf'] });
  expect(reportFor([edited]).found).toEqual([]);
  expect(reportFor([changed(edited, { layout: { installer: 'dnf' } })]).found).toEqual([
    'blocker hand-edit-lost',
  ]);
});

it('takes no clock for wrong because the operator’s is', () => {
  const late = { aheadMs: [900_000, 901_000] };
  expect(reportFor([inspected('cp1', late), inspected('w1', late)]).found).toEqual([]);
});

it('counts the copies of etcd that kubeadm and the snapshot make', () => {
  const places = [place('kubeadm', { freeBytes: GIB })];
  expect(reportFor([inspected('cp1', { places })]).found).toEqual([]);
  expect(reportFor([inspected('cp1', { places, etcd: { bytesOnDisk: 2 * GIB } })]).found).toEqual([
    'blocker disk-too-full',
  ]);
});

it('names the holder of a package lock only where packages are installed', () => {
  const locked = inspected('w1', { packageLockHolder: 'apt (process 8)' });
  expect(reportFor([locked]).found).toEqual([]);
  expect(reportFor([changed(locked, { layout: { installer: 'apt' } })]).found).toEqual([
    'warning package-manager-locked',
  ]);
});

it('refuses cgroup v1 from 1.35, until both the kubelet and kubeadm are told otherwise', () => {
  const onV1 = (config = {}) =>
    changed(inspected('w1', { kubelet: kubelet([], config) }, {}, '1.34.3'), { cgroupVersion: 1 });
  const spec = { ...DEFAULT_SPEC, to: '1.35.6', kubeadm: { ignorePreflightErrors: ['SystemVerification'] } };
  expect(reportFor([onV1()], { spec }).found).toEqual(['blocker cgroup-v1-refused']);
  expect(reportFor([onV1({ failCgroupV1: false })], {}, '1.35.6').found).toEqual([
    'blocker cgroup-v1-refused',
  ]);
  expect(reportFor([onV1({ failCgroupV1: false })], { spec }).found).toEqual([]);
  expect(reportFor([onV1()], {}, '1.34.4').found).toEqual([]);
});

it("reports cgroup v1 once, though the rehearsal's kubelet refuses it too", () => {
  const found = (cgroupVersion) => {
    const said = 'kubelet is configured to not run on a host using cgroup v1';
    const verdict = {
      trial: { program: 'kubelet', flags: [] },
      rejections: [{ kind: 'setting', name: '', said }],
    };
    const rehearsal = { verdicts: new Map([['w1', [verdict]]]), failures: [], unpullable: [] };
    const w1 = changed(inspected('w1', {}, {}, '1.34.3'), { cgroupVersion });
    return reportFor([w1], { rehearsal }, '1.35.6').found;
  };
  expect(found(1)).toEqual(['blocker cgroup-v1-refused']);
  expect(found(2)).toEqual(['blocker setting-rejected']);
});

it('says so where a node’s conditions could not be read', () => {
  const conditions = new BelayError('undecided', 'no stat');
  expect(reportFor([inspected('w1', {}, { conditions })]).findings).toMatchObject([
    { id: 'check-not-run', node: 'w1' },
  ]);
});

describe('the runtime', () => {
  const running = (version: string, onDisk: object, kubernetes?: string) =>
    inspected(
      'w1',
      { kubelet: kubelet([], { cgroupDriver: 'systemd' }) },
      {
        runtime: { name: 'containerd', version, versionOnDisk: version, stale: false },
        setup: setup({ onDisk }),
      },
      kubernetes,
    );

  it('must have the kubelet’s cgroup driver, unless the kubelet asks it', () => {
    expect(reportFor([running('1.7.24', { cgroupDriver: 'cgroupfs' })]).found).toEqual([
      'blocker cgroup-driver-mismatch',
    ]);
    expect(reportFor([running('1.7.24', { cgroupDriver: 'systemd' })]).found).toEqual([]);
    expect(reportFor([running('2.1.9', { cgroupDriver: 'cgroupfs' })]).found).toEqual([]);
  });

  it('must serve CRI after a restart', () => {
    expect(reportFor([running('1.7.24', { disablesCri: true })]).found).toEqual([
      'blocker runtime-config-broken',
    ]);
  });

  it('must be containerd 2 from 1.38', () => {
    const found = (version: string, from: string, to: string) =>
      reportFor([running(version, {}, from)], {}, to).findings.filter(({ node }) => node === 'w1');
    expect(found('1.7.24', '1.37.0', '1.38.0')).toMatchObject([
      { id: 'runtime-too-old', severity: 'blocker' },
    ]);
    expect(found('1.7.24', '1.35.0', '1.36.0')).toMatchObject([
      { id: 'runtime-too-old', severity: 'warning' },
    ]);
    expect(found('2.2.0', '1.37.0', '1.38.0')).toEqual([]);
  });
});

describe('etcd', () => {
  const withMember = (member: object, etcd: object = {}) => {
    const own = {
      id: '1',
      endpoint: 'e',
      healthy: true,
      isOwn: true,
      version: '3.5.21',
      sizeBytes: MIB,
      ...member,
    };
    return [inspected('cp1', { etcd: { bytesOnDisk: MIB, ...etcd } }, { etcd: { members: [own] } })];
  };

  it.each([
    [[], withMember({ errors: [] })],
    [['blocker etcd-alarm'], withMember({ errors: ['memberID:1 alarm:NOSPACE '] })],
    [['warning etcd-nearly-full'], withMember({ sizeBytes: 1.9 * GIB })],
    [[], withMember({ sizeBytes: 1.9 * GIB }, { quotaBytes: 8 * GIB })],
    [['warning etcd-not-restarted'], withMember({}, { isStale: true })],
  ])('gives %j', (found, nodes) => expect(reportFor(nodes).found).toEqual(found));
});

describe("kubeadm's preflight", () => {
  const found = (seen: object) => reportFor([inspected('w1')], { preflight: seen }).found;
  const room = (effect: string) => ({
    name: effect,
    labels: {},
    taints: [{ key: 'a', effect }],
    allocatable: {},
  });

  it('needs a CoreDNS whose version it can tell', () => {
    expect(found({ kubeadmConfigs: { coreDnsImage: 'r/coredns:v1.6.2-100' } })).toEqual([
      'blocker coredns-tag-unknown',
    ]);
    expect(found({ kubeadmConfigs: { coreDnsImage: 'r:5000/coredns:v1.12.1' } })).toEqual([]);
  });

  it('needs a node for its Job', () => {
    expect(found({ schedulableNodes: [room('NoExecute')] })).toEqual(['blocker health-job-unschedulable']);
    expect(found({ schedulableNodes: [room('NoExecute'), room('NoSchedule')] })).toEqual([]);
  });
});
