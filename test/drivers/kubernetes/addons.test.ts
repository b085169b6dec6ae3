import { expect, it } from 'vitest';

import { putPod, start } from './harness.ts';

const APPS = '/apis/apps/v1/namespaces/kube-system';

function putAddonPod(api, name, labels) {
  putPod(api, name, { metadata: { namespace: 'kube-system', labels } });
}

it('has no rollout of an addon that the cluster lacks', async () => {
  const { cluster } = await start();
  expect([await cluster.pods.ofAddon('coredns'), await cluster.pods.ofAddon('kube-proxy')]).toEqual([
    undefined,
    undefined,
  ]);
});

it.each([
  [{ observedGeneration: 1, replicas: 2, updatedReplicas: 2 }, { isObserved: false }],
  [
    { observedGeneration: 2, replicas: 3, updatedReplicas: 2 },
    { isObserved: true, isComplete: false },
  ],
  [
    { observedGeneration: 2, replicas: 2, updatedReplicas: 2 },
    { isObserved: true, isComplete: true },
  ],
])('reads the rollout of CoreDNS from %o', async (status, rollout) => {
  const { api, cluster } = await start();
  const labels = { 'k8s-app': 'kube-dns' };
  const spec = { replicas: 2, selector: { matchLabels: labels } };
  api.put(`${APPS}/deployments`, { metadata: { name: 'coredns', generation: 2 }, spec, status });
  putAddonPod(api, 'dns', labels);
  putAddonPod(api, 'other', {});
  expect(await cluster.pods.ofAddon('coredns')).toMatchObject({ ...rollout, pods: [{ name: 'dns' }] });
});

it('lists only the updated pods of a kube-proxy that is rolling out', async () => {
  const { api, cluster } = await start();
  const labels = { 'k8s-app': 'kube-proxy' };
  api.put(`${APPS}/daemonsets`, {
    metadata: {
      name: 'kube-proxy',
      generation: 3,
      annotations: { 'deprecated.daemonset.template.generation': '2' },
    },
    spec: { selector: { matchLabels: labels } },
    status: { observedGeneration: 3, desiredNumberScheduled: 2, updatedNumberScheduled: 1 },
  });
  putAddonPod(api, 'old', { ...labels, 'pod-template-generation': '1' });
  putAddonPod(api, 'new', { ...labels, 'pod-template-generation': '2' });
  expect(await cluster.pods.ofAddon('kube-proxy')).toMatchObject({
    isComplete: false,
    wanted: 2,
    updated: 1,
    pods: [{ name: 'new' }],
  });
});

it("reads how long the readiness probes of a node's containers need to fail", async () => {
  const { api, cluster } = await start();
  const running = (name) => ({
    name,
    containerID: `containerd://${name}`,
    state: { running: { startedAt: '1970-01-01T00:00:07Z' } },
  });
  const slow = { periodSeconds: 1, timeoutSeconds: 15, failureThreshold: 2 };
  putPod(api, 'agent', {
    spec: {
      initContainers: [{ name: 'sidecar', readinessProbe: slow }],
      containers: [{ name: 'main', readinessProbe: {} }, { name: 'bare' }],
    },
    status: {
      initContainerStatuses: [running('sidecar')],
      containerStatuses: [running('main'), running('bare')],
    },
  });
  expect((await cluster.pods.onNode('w1'))[0].readinessProbes).toEqual([
    { containerId: 'sidecar', startedAtMs: 7000, failsWithinMs: 31_000 },
    { containerId: 'main', startedAtMs: 7000, failsWithinMs: 31_000 },
  ]);
});

it.each([
  ['kind: KubeProxyConfiguration\nmode: "ipvs"\n', 'ipvs'],
  ['{ torn', undefined],
])("reads kube-proxy's mode from %j", async (text, mode) => {
  const { api, cluster } = await start();
  api.put('/api/v1/namespaces/kube-system/configmaps', {
    metadata: { name: 'kube-proxy' },
    data: { 'config.conf': text },
  });
  expect((await cluster.preflight.kubeadmConfigs()).kubeProxyMode).toBe(mode);
});
