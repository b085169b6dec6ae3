import { expect, it } from 'vitest';
import { reportOn } from '../../../src/domain/operations/upgrade/planner.ts';
import { readinessLagMs } from '../../../src/domain/proof/readiness.ts';
import { node, pod, clusterState } from '../support/cluster-states.ts';

function found(to, fields) {
  const nodes = ['cp1', 'w1'].map((name) => node(name, '1.34.1'));
  const { findings } = reportOn(clusterState(to, nodes, fields));
  return findings.filter(({ id }) => /^(addon|ipvs|canary)-/.test(id));
}

it.each([
  ['ipvs', '1.34.3', []],
  [
    'ipvs',
    '1.35.6',
    [{ id: 'ipvs-deprecated', severity: 'warning', remedy: expect.stringContaining('nftables') }],
  ],
  ['nftables', '1.35.6', []],
])('kube-proxy in mode %s, on the way to %s', (kubeProxyMode, to, findings) => {
  expect(found(to, { preflight: { kubeadmConfigs: { kubeProxyMode } } })).toMatchObject(findings);
});

it.each([
  ['CrashLoopBackOff: back-off 10s', [{ id: 'addon-not-ready', severity: 'blocker' }]],
  ['ContainerCreating', []],
])('a pod of CoreDNS in %s', (notReadyReason, findings) => {
  const dns = { namespace: 'kube-system', labels: { 'k8s-app': 'kube-dns' }, ready: false, notReadyReason };
  expect(found('1.34.3', { pods: [pod('coredns', dns)] })).toMatchObject(findings);
});

it('blocks on a pod of CoreDNS that no node takes', () => {
  const nodes = ['cp1', 'cp2'].map((name) => node(name, '1.34.1'));
  const seen = { unplacedDns: [pod('coredns', { node: '', ready: false })] };
  const { findings } = reportOn(clusterState('1.34.3', nodes, { preflight: seen }));
  expect(findings.filter(({ id }) => id === 'addon-not-ready')).toHaveLength(1);
});

it('warns of a class that no probe pod can have', () => {
  expect(found('1.34.3', { preflight: { missingClasses: ['BestEffort'] } })).toMatchObject([
    { id: 'canary-class-missing', severity: 'warning', message: expect.stringContaining('BestEffort') },
  ]);
});

it.each([
  ['1.35.0', 1000, 31_000],
  ['1.35.0', 3000, 0],
  ['1.34.3', 1000, 0],
])(
  'under a kubelet of %s from 2000 ms, Ready of a container from %i ms lags %i ms',
  (version, startedAtMs, lagMs) => {
    const probes = [{ startedAtMs, failsWithinMs: 31_000 }];
    expect(readinessLagMs(probes, { version, startedAtMs: 2000 })).toBe(lagMs);
  },
);
