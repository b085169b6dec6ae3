// Kubernetes 1.35 and 1.36, and the etcd that 1.36 needs, are in no package.
import type { V1ConfigMap, V1Node } from '@kubernetes/client-node';
import { describe, expect, it } from 'vitest';
import { givenPrograms } from '../cache/bundles.ts';
import { CONTAINERD } from '../lab.ts';
import { expectNoMark, expectStatus, expectVersionEverywhere } from './support/checks.ts';
import { TO, useCluster } from './support/scenario.ts';

const [V1_35, V1_36, ETCD] = ['1.35.6', '1.36.3', '3.6.8'];
const hasPrograms =
  givenPrograms('kubernetes', V1_35) && givenPrograms('kubernetes', V1_36) && givenPrograms('etcd', ETCD);

describe.skipIf(!hasPrograms)('from 1.33 to 1.36', () => {
  const scenario = useCluster('newest', {
    workers: 1,
    targets: [TO, V1_35, V1_36],
    etcd: ETCD,
    runtime: { name: 'containerd', version: CONTAINERD.v2 },
  });

  it('blocks on cgroup v1, on each node that has it', async () => {
    const { lab, belay } = scenario;
    const hasV1 = (await lab.node('w1').run('stat --file-system --format %T /sys/fs/cgroup')) === 'tmpfs';
    const { blockers } = await belay.plan('--to', '1.36');
    expect(
      blockers.map(({ node, id }) => `${node} ${id}`),
      JSON.stringify(blockers, null, 2),
    ).toEqual(hasV1 ? ['cp1 cgroup-v1-refused', 'w1 cgroup-v1-refused'] : []);
  });

  it('takes one command and one visit to the worker, which ends with what each kubeadm would have left', async () => {
    const { lab, belay } = scenario;
    const { data } = await lab.get<V1ConfigMap>('configmap', 'kubelet-config', '--namespace=kube-system');
    const patch = JSON.stringify({ data: { kubelet: `${data?.kubelet}failCgroupV1: false\n` } });
    await lab.kubectl('patch', 'configmap', 'kubelet-config', '--namespace=kube-system', '--patch', patch);
    const settings = belay.settings({ kubeadm: { ignorePreflightErrors: ['SystemVerification'] } });

    expectStatus(await belay.upgrade('--to', '1.36', '--between-hops', 'continue', ...settings), 0);
    await expectVersionEverywhere(lab, V1_36);
    await expectNoMark(lab);
    const runs = JSON.parse(await belay.temporal('workflow', 'list', '--output', 'json')) as {
      execution: { workflowId: string };
    }[];
    expect(runs.filter(({ execution }) => execution.workflowId.endsWith('/w1'))).toHaveLength(1);

    // The control plane went through every kubeadm, so it shows what the worker must have.
    const [stepwise, skipping] = await Promise.all(
      lab.nodes.map(async (node) => ({
        files: await node.run('cd /var/lib/kubelet; tail -n +1 kubeadm-flags.env *config.yaml'),
        annotations: Object.keys((await lab.get<V1Node>('node', node.name)).metadata?.annotations ?? {}),
      })),
    );
    expect(skipping).toEqual(stepwise);
    expect(skipping?.files).toContain('instance-config.yaml');
    expect(skipping?.files).not.toMatch(/--pod-infra-container-image|--container-runtime-endpoint/);
  });
});
