import { expect, it } from 'vitest';
import { flagsIn } from '../../../../src/domain/facts/flags-and-config.ts';
import { stepOf } from '../../../../src/domain/plan/node-plan.ts';
import { visitsOf } from '../../../../src/domain/plan/plan.ts';
import { driftFrom, reviewedOf } from '../../../../src/domain/plan/saved-plan.ts';
import { inspected, reportFor } from '../../support/planned-nodes.ts';

const BALANCER = 'https://api.example.com:6443';
const SPLIT = ['cp1 apply alone', 'cp2 node alone', 'cp3 node', 'cp1 node', 'cp2 node'];
const WHOLE = ['cp1 apply', 'cp2 node', 'cp3 node'];

function order(from: string, to: string, kubeletServer: string, gate?: boolean) {
  const manifests = { 'kube-apiserver': { flags: flagsIn(['--advertise-address=fd00::1']), parts: {} } };
  const nodes = ['cp1', 'cp2', 'cp3'].map((name) => inspected(name, { manifests }, { kubeletServer }, from));
  const cluster = {
    controlPlaneEndpoint: 'api.example.com',
    featureGates: { ControlPlaneKubeletLocalMode: gate },
  };
  return visitsOf(reportFor(nodes, { preflight: { kubeadmConfigs: { cluster } } }, to).plan).map(
    ({ node, nodePlan }) =>
      `${node.name} ${stepOf(nodePlan, 'kubeadm')?.command}${nodePlan.leavesKubelet ? ' alone' : ''}`,
  );
}

it.each([
  ['asks a balancer', '1.30.3', '1.31.4', BALANCER, undefined],
  ['asks a balancer on its own node', '1.33.4', '1.34.3', 'https://127.0.0.1:8443', undefined],
  ['is sent back to the balancer by kubeadm', '1.33.4', '1.34.3', 'https://[fd00::1]:6443', false],
])('moves every API server before a kubelet that %s', (_, from, to, server, gate) => {
  expect(order(from, to, server, gate)).toEqual(SPLIT);
});

it.each([
  ['asks its own server', '1.30.3', '1.31.4', 'https://[fd00::1]:6443', undefined],
  ['asks it by loopback', '1.30.3', '1.31.4', 'https://127.0.0.1:6443', undefined],
  ['is sent to it by the gate', '1.30.3', '1.31.4', BALANCER, true],
  ['is sent to it by kubeadm 1.33', '1.32.3', '1.33.4', BALANCER, undefined],
  ['stays on its minor', '1.31.0', '1.31.4', BALANCER, undefined],
])('visits a node once whose kubelet %s', (_, from, to, server, gate) => {
  expect(order(from, to, server, gate)).toEqual(WHOLE);
});

it('holds a saved plan to the changes of a node, and not to their split over two visits', () => {
  const report = (kubeletServer: string, to = '1.31.4') => {
    const nodes = ['cp1', 'cp2', 'cp3'].map((name) => inspected(name, {}, { kubeletServer }, '1.30.3'));
    return reportFor(nodes, {}, to);
  };
  const [whole, split] = [report('https://127.0.0.1:6443'), report(BALANCER)];
  expect(driftFrom(reviewedOf(whole), split)).toEqual([]);
  expect(driftFrom(reviewedOf(split), whole)).toEqual([]);
  expect(driftFrom(reviewedOf(whole), report(BALANCER, '1.31.5'))).toHaveLength(3);
});
