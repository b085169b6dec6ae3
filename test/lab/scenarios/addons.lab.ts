// An upgrade that breaks DNS, Services or the pod network.
import { beforeAll, expect, it } from 'vitest';
import { coreDnsTag, FAILING_ADDON } from '../cache/addons.ts';
import { waitFor } from '../lab.ts';
import { REGISTRY } from '../shape.ts';
import { runDaemonSet } from '../workloads/daemon-sets.ts';
import { expectNoMark, expectStatus, invocationOf, isCordoned } from './support/checks.ts';
import { expectServiceAcrossNodes } from './support/network.ts';
import { TO, useCluster } from './support/scenario.ts';
import { podsOf } from './support/workloads.ts';

const MAX_PODS = 5;
const CTR = 'ctr --namespace k8s.io images';
const CUT_ROUTE = '/etc/systemd/system/kubelet.service.d/lab-cut-route.conf';

const scenario = useCluster('addons', { workers: 1 });
const inKubeSystem = (...words: string[]) => scenario.lab.kubectl('--namespace=kube-system', ...words);
const newImages = async () => [
  `${REGISTRY}/coredns:${await coreDnsTag(TO)}`,
  `${REGISTRY}/kube-proxy:v${TO}`,
];

/** Fills w1 up to its maxPods, and has its new kubelet cut the route to the pods of cp1. */
beforeAll(async () => {
  const { lab } = scenario;
  const [cp1, w1] = lab.nodes;
  const route = `${cp1.podSubnet} via ${cp1.address}`;
  await w1.write({
    [CUT_ROUTE]: [
      '[Service]',
      `ExecStartPre=/bin/sh -c 'ip route replace ${route}; ! kubelet --version | grep -F ${TO} || ip route delete ${route}'`,
    ],
  });
  await w1.run(
    `echo 'maxPods: ${MAX_PODS}' >>/var/lib/kubelet/config.yaml; systemctl daemon-reload; systemctl restart kubelet`,
  );
  await runDaemonSet(lab, { name: 'agent', container: { image: lab.pauseImage } });
  const onW1 = (field: string) => lab.kubectl('get', 'node/w1', `--output=jsonpath={${field}}`);
  await waitFor('the new maxPods', async () => (await onW1('.status.allocatable.pods')) === `${MAX_PODS}`);
  const spec = { replicas: MAX_PODS - 2, ...podsOf('filler', { image: lab.pauseImage }) };
  await lab.apply({ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'filler' }, spec });
});

it('gets probe pods past a LimitRange, and warns of a class that it rules out', async () => {
  const { belay, lab } = scenario;
  const findingsUnder = async (limit: object) => {
    const metadata = { name: 'lab', namespace: 'kube-system' };
    await lab.apply({
      apiVersion: 'v1',
      kind: 'LimitRange',
      metadata,
      spec: { limits: [{ type: 'Container', ...limit }] },
    });
    const { findings } = await belay.plan('--to', TO).finally(() => inKubeSystem('delete', 'limitrange/lab'));
    return findings.filter(({ id, message }) => `${id} ${message}`.includes('canary'));
  };
  expect(await findingsUnder({ defaultRequest: { cpu: '100m' }, default: { memory: '64Mi' } })).toEqual([]);
  expect(await findingsUnder({ min: { cpu: '10m' } })).toMatchObject([
    { id: 'canary-class-missing', severity: 'warning', message: expect.stringContaining('BestEffort') },
  ]);
});

it('halts before any drain where the new CoreDNS and kube-proxy exit at once', async () => {
  const { belay, lab } = scenario;
  const kubelets = () => Promise.all(lab.nodes.map((node) => invocationOf(node, 'kubelet')));
  const before = await kubelets();
  const failing = `${REGISTRY}/${FAILING_ADDON}`;
  for (const node of lab.nodes)
    await node.run(
      `${CTR} pull --plain-http ${failing}; ${CTR} tag ${failing} ${(await newImages()).join(' ')}`,
    );

  const settings = belay.settings({ settle: '5s', deadlines: { workloads: '50s', prove: '70s' } });
  expectStatus(await belay.upgrade('--to', TO, ...settings), 4);
  expect((await belay.status()).nodes).toMatchObject([
    {
      failure: {
        step: 'addons',
        id: 'addon-not-ready',
        message: expect.stringMatching(/coredns has .*kube-proxy has /),
      },
      outcome: 'cp1 is in service on its old kubelet, and its control plane stays upgraded',
    },
    { state: 'waiting' },
  ]);
  expect(await kubelets()).toEqual(before);
  expect(await isCordoned(lab, 'cp1')).toBe(false);
});

it('puts a full worker back whose pods no longer reach those of other nodes', async () => {
  const { belay, lab } = scenario;
  for (const node of lab.nodes) await node.run(`${CTR} remove ${(await newImages()).join(' ')}`);
  await inKubeSystem('delete', 'pods', '--selector=k8s-app');

  expectStatus(await belay.run('retry', 'cp1', '--watch'), 4);
  const { id, nodes } = await belay.status();
  const baseline = await lab.node('w1').run(`cat /var/lib/belay/snapshots/${id}/node/baseline.json`);
  expect(JSON.parse(baseline).network).toEqual([]);
  expect(nodes).toMatchObject([
    { state: 'done' },
    {
      state: 'rolled-back',
      failure: { message: expect.stringMatching(/^a probe pod on cp1 reaches .* on cp1, and one/) },
    },
  ]);
});

it('ends with everything tested once the route stays', async () => {
  const { belay, lab } = scenario;
  await lab.kubectl('delete', 'deployment/filler');
  await lab.node('w1').run(`rm ${CUT_ROUTE}; systemctl daemon-reload`);
  expectStatus(await belay.run('retry', 'w1', '--watch'), 0);
  expect((await belay.status()).untested).toBeUndefined();
  await expectNoMark(lab);
  await expectServiceAcrossNodes(lab);
});
