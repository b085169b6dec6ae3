import { inspect } from 'node:util';

import { describe, expect, it } from 'vitest';

import { failureOf, start } from '../../kubernetes/harness.ts';

const APPS = '/apis/apps/v1/namespaces/kube-system';
const KIND = { apiVersion: 'kubeadm.k8s.io/v1beta4', kind: 'ClusterConfiguration' };

async function withConfiguration(lines: string): ReturnType<typeof start> {
  const started = await start();
  const head = `apiVersion: ${KIND.apiVersion}\nkind: ${KIND.kind}\nkubernetesVersion: v1.33.4\n`;
  started.api.put('/api/v1/namespaces/kube-system/configmaps', {
    metadata: { name: 'kubeadm-config' },
    data: { ClusterConfiguration: head + lines },
  });
  return started;
}

describe("kubeadm's settings", () => {
  it('are absent where kubeadm did not set the cluster up', async () => {
    expect(await (await start()).cluster.kubeadmSettings()).toBeUndefined();
  });

  it('hold the image fields, and of any flag only a digest', async () => {
    const { cluster } = await withConfiguration(`
imageRepository: registry.example
apiServer: {extraArgs: [{name: oidc-secret, value: hunter2}]}
dns: {imageTag: v1.12.0, disabled: true}
etcd: {local: {imageTag: 3.5.21-0, dataDir: /var/lib/etcd, extraArgs: [{name: token, value: hunter2}]}}`);
    expect(await cluster.kubeadmSettings()).toStrictEqual({
      version: '1.33.4',
      settings: { 'kube-apiserver --oidc-secret': expect.stringMatching(/^[\da-f]{64}$/) },
      etcdClientFiles: [],
      addons: { coreDns: false, kubeProxy: false },
      imageConfig: {
        ...KIND,
        imageRepository: 'registry.example',
        dns: { imageTag: 'v1.12.0' },
        etcd: { local: { imageTag: '3.5.21-0' } },
      },
    });
  });

  it('have no etcd section where etcd is external', async () => {
    const { cluster } = await withConfiguration(
      'dns:\netcd: {external: {endpoints: [https://etcd.example]}}',
    );
    expect((await cluster.kubeadmSettings())?.imageConfig).toStrictEqual(KIND);
  });

  it.each([{ name: 'coredns' }, { name: 'dns', labels: { 'k8s-app': 'kube-dns' } }])(
    'show the addons that exist (%j)',
    async (metadata) => {
      const { api, cluster } = await withConfiguration('');
      api.put(`${APPS}/deployments`, { metadata });
      api.put(`${APPS}/daemonsets`, { metadata: { name: 'kube-proxy' } });
      expect((await cluster.kubeadmSettings())?.addons).toEqual({ coreDns: true, kubeProxy: true });
    },
  );

  it('block when they are broken, and are not quoted', async () => {
    const { cluster } = await withConfiguration('apiServer: {secret: "hunter2');
    const error = await failureOf(cluster.kubeadmSettings());
    expect(error.kind).toBe('blocked');
    expect(inspect(error)).not.toContain('hunter2');
  });
});
