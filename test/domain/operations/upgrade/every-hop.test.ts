import { describe, expect, it } from 'vitest';
import { planUpgrade } from '../../../../src/activities/operations/upgrade/plan.ts';
import { KUBEADM_FLAGS_FILE } from '../../../../src/domain/distributions/kubeadm/kubelet-flags.ts';
import { flagsIn } from '../../../../src/domain/facts/flags-and-config.ts';
import { DEFAULT_SPEC } from '../../../../src/domain/spec.ts';
import { simulatedDrivers } from '../../../../src/simulator/drivers.ts';
import { Site } from '../../../../src/simulator/site.ts';
import { node, pod } from '../../support/cluster-states.ts';
import { inspected, kubelet, reportFor } from '../../support/planned-nodes.ts';

const VIA = ['1.31.4', '1.32.3', '1.33.4'];

describe('over several minors', () => {
  it('a kernel that only the hops on the way refuse is a blocker, told once', () => {
    const node = inspected('cp1', { kernel: '4.18.0-553', swaps: ['/swap'] }, {}, '1.30.3');
    const { findings } = reportFor([node], { spec: { ...DEFAULT_SPEC, to: '1.34.3', via: VIA } });
    expect(findings.map(({ severity, message }) => `${severity}: ${message}`)).toEqual([
      'blocker: swap is on, and its kubelet refuses to start with swap',
      'blocker: kubeadm 1.32.3 refuses its kernel 4.18',
      'warning: kubeadm 1.34.3 does not support its kernel 4.18',
    ]);
  });

  it('the images of each hop are asked for', async () => {
    const runtime = { name: 'containerd', version: '1.7.24' } as const;
    const site = new Site({ controlPlanes: 1, workers: 1, version: '1.31.4', runtime, beatMs: 0 });
    const drivers = simulatedDrivers(site)(new AbortController().signal);
    const images = async (_, version) => [
      { component: 'kube-apiserver', image: `r/kube-apiserver:v${version}` },
    ];
    const host = (node) => {
      const { preflight, ...real } = drivers.host(node);
      const inScratch = (work) =>
        preflight.inScratch((inner) => work({ ...inner, staging: { ...inner.staging, images } }));
      const pullProblem = async (image) => (image.endsWith('1.33.4') ? 'not found' : undefined);
      return { ...real, preflight: { ...preflight, inScratch, pullProblem } };
    };
    const spec = { ...DEFAULT_SPEC, to: '1.34.3', via: VIA };
    const { findings } = await planUpgrade({ ...drivers, host }, spec, {
      takeOver: false,
      onProgress: () => undefined,
    });
    expect(findings.filter(({ severity }) => severity === 'blocker')).toMatchObject([
      { node: 'cp1', message: 'its runtime cannot pull r/kube-apiserver:v1.33.4, which it needs for 1.33.4' },
    ]);
  });
});

describe('a release with a known fault', () => {
  const faults = (nodes, options, fields = {}) =>
    reportFor(nodes, { spec: { ...DEFAULT_SPEC, ...options }, ...fields }, options.to)
      .findings.filter(({ id }) => id === 'release-faulty')
      .map(({ severity, node = 'all', subject, remedy }) => `${severity} ${node} ${subject}: ${remedy}`);
  const pods = [pod('db-0', { controller: { kind: 'StatefulSet', name: 'db' } })];
  const two = (version?: string) => ['cp1', 'cp2'].map((name) => inspected(name, {}, {}, version));

  it('blocks the way from 1.33 to an early 1.34 where there is a StatefulSet', () => {
    expect(faults(two(), { to: '1.34.1' }, { pods })).toEqual([
      'blocker all 1.34.1: choose 1.34.2 or later with --to',
    ]);
    expect(faults(two(), { to: '1.35.6', via: ['1.34.0'] }, { pods })).toEqual([
      'blocker all 1.34.0: choose 1.34.2 or later with --via',
    ]);
    expect(faults(two(), { to: '1.34.1' })).toEqual([]);
    expect(faults(two(), { to: '1.34.2' }, { pods })).toEqual([]);
    expect(faults(two('1.34.0'), { to: '1.34.1' }, { pods })).toEqual([]);
    expect(faults(two(), { to: '1.34.1', ignore: ['release-faulty'] }, { pods })[0]).toMatch(/^warning/);
  });

  it('blocks 1.34.1 for a worker with another host name, unless it skips that hop', () => {
    const workers = [inspected('w1.example.com', { hostname: 'w1' }), inspected('w2', { hostname: 'W2' })];
    expect(faults(workers, { to: '1.34.1' })).toEqual([
      'blocker w1.example.com 1.34.1: choose 1.34.2 or later with --to',
    ]);
    expect(faults(workers, { to: '1.35.6', via: ['1.34.1'] })).toEqual([]);
  });

  it("blocks 1.35.0 where kubeadm's file would hold no flag", () => {
    const withFlag = (name: string, flag: string) =>
      inspected(
        name,
        { kubelet: kubelet([], {}, { flags: flagsIn([flag], KUBEADM_FLAGS_FILE) }) },
        {},
        '1.34.3',
      );
    const nodes = [
      withFlag('cp1', '--pod-infra-container-image=a'),
      withFlag('w1', '--container-runtime-endpoint=b'),
    ];
    expect(faults(nodes, { to: '1.35.0' })).toEqual(['blocker w1 1.35.0: choose 1.35.1 or later with --to']);
    expect(faults(nodes, { to: '1.35.1' })).toEqual([]);
  });
});

it('plans beside a Node whose kubelet has never reported', () => {
  const { found } = reportFor([inspected('w1'), node('new', '', { os: '', host: undefined })]);
  expect(found).toEqual(['info node-not-linux']);
});
