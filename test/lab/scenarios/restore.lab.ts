// Kubespray's layout before 1.32, where kubeadm cannot skip an addon; then the way back, with the API dead.
import { beforeAll, expect, it } from 'vitest';
import { ETCD } from '../cache/etcd-releases.ts';
import { waitFor } from '../lab.ts';
import { paths } from '../layout.ts';
import { expectNoMark, expectStatus, expectVersionEverywhere, runningVersion } from './support/checks.ts';
import { addonsOf, useInventory, withProxyAt } from './support/kubespray.ts';
import { useCluster } from './support/scenario.ts';

const [FROM, TO] = ['1.30.3', '1.31.4'];

const scenario = useCluster('restore', {
  workers: 1,
  version: FROM,
  targets: [TO],
  kubespray: { etcd: ETCD.v3_4, etcdMachines: 0 },
});
let addons: object[];

beforeAll(async () => {
  await useInventory(scenario);
  await scenario.lab.kubectl('create', 'configmap', 'before');
  addons = await addonsOf(scenario.lab);
});

it('has nothing to restore before an upgrade', async () => {
  expectStatus(await scenario.belay.restore('--dry-run'), 2);
});

it('plans a newer etcd unasked, where Kubernetes needs one', async () => {
  const { findings } = await scenario.belay.plan('--to', TO);
  expect(findings.map(({ id }) => id)).toContain('etcd-follows');
});

it('takes etcd to its next minor, and puts back the addons that kubeadm writes over', async () => {
  const { lab, belay } = scenario;
  expectStatus(await belay.upgrade('--to', TO, '--etcd-version', ETCD.older), 0);
  await expectVersionEverywhere(lab, TO);
  expect(await runningVersion(lab.node('cp1'), 'etcd')).toBe(ETCD.older);
  const restarted = /"annotations":\{"kubectl.kubernetes.io\/restartedAt":"[^"]*"\},/;
  expect(JSON.parse(JSON.stringify(await addonsOf(lab)).replace(restarted, ''))).toEqual(
    withProxyAt(addons, FROM, TO),
  );
});

it("says what a restore discards, and wants the cluster's name", async () => {
  const { lab, belay } = scenario;
  await lab.kubectl('create', 'secret', 'generic', 'after');
  await lab.kubectl('delete', 'configmap', 'before');
  const { discards } = JSON.parse((await belay.restore('--dry-run', '-o', 'json')).stdout);
  expect(discards.objects.secrets).toBeGreaterThan(0);
  expectStatus(await belay.restore(), 2);
  expectStatus(await belay.restore('--confirm', 'another'), 2);
  await lab.kubectl('get', 'secret', 'after');
});

it('restores a cluster whose API server does not start, through a killed worker', async () => {
  const { lab, belay } = scenario;
  await lab
    .node('cp1')
    .run("sed -i 's/--event-ttl/--no-such-flag/' /etc/kubernetes/manifests/kube-apiserver.yaml");
  await waitFor('the API to go', async () => (await lab.exec('kubectl', ['get', 'nodes'])).status !== 0);

  const { name } = (await belay.status()).cluster;
  expect(name).toMatch(/^cluster\.local-[\da-f]{6}$/);
  expectStatus(await belay.restore('--confirm', name, '--detach'), 0);
  await waitFor('etcd to be stopped', () => lab.node('cp1').run('! pgrep -x etcd && echo stopped'), {
    timeoutMs: 180_000,
    intervalMs: 100,
  });
  belay.killWorker();
  expectStatus(await belay.run('resume', '--watch'), 0);

  await expectVersionEverywhere(lab, FROM);
  expect(await runningVersion(lab.node('cp1'), 'etcd')).toBe(ETCD.v3_4);
  expect(await lab.kubectl('get', 'configmaps,secrets', '--output=name')).toBe(
    'configmap/before\nconfigmap/kube-root-ca.crt',
  );
  expect(await addonsOf(lab)).toEqual(addons);
  await expectNoMark(lab);
});

it('finishes an upgrade that was begun by hand', async () => {
  const { lab, belay } = scenario;
  const apply = `upgrade apply v${TO} --yes --ignore-preflight-errors=CoreDNSUnsupportedPlugins,CoreDNSMigration,ImagePull`;
  await lab
    .node('cp1')
    .withCopyOf(`${paths.release(TO)}/kubeadm`, (file) => `install ${file} /usr/local/bin`);
  await lab.node('cp1').run(`kubeadm ${apply}`, { timeoutMs: 360_000 });
  await lab.waitUntilReady();

  expectStatus(await belay.upgrade('--to', '1.31', '--etcd-version', ETCD.older), 0);
  await expectVersionEverywhere(lab, TO);
});
