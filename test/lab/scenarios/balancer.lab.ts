// Before 1.33, every kubelet asks the shared endpoint. The lab's is cp1, which leads etcd and so moves last.
import { expect, it } from 'vitest';
import { expectNoMark, expectStatus, expectVersionEverywhere } from './support/checks.ts';
import { useCluster } from './support/scenario.ts';

const [FROM, TO] = ['1.30.3', '1.31.4'];

const scenario = useCluster('balancer', {
  controlPlanes: 2,
  workers: 0,
  version: FROM,
  targets: [TO],
  addons: false,
});

it("starts no kubelet of 1.31 that could ask another node's API server of 1.30", async () => {
  const { lab, belay } = scenario;
  expect(await lab.node('cp2').run('grep server: /etc/kubernetes/kubelet.conf')).toContain(
    lab.node('cp1').address,
  );
  expectStatus(await belay.upgrade('--to', TO), 0);
  await expectVersionEverywhere(lab, TO);
  await expectNoMark(lab);

  const visits = JSON.parse(await belay.temporal('workflow', 'list', '--output', 'json'))
    .sort((a, b) => Date.parse(a.startTime) - Date.parse(b.startTime))
    .flatMap(({ execution }) => /\/(.*)/.exec(execution.workflowId)?.[1] ?? []);
  expect(visits).toEqual(['control-plane/cp2', 'control-plane/cp1', 'control-plane-kubelets/cp2']);
});
