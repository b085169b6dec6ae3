// What other tools leave behind on containerd. cri-o.lab.ts has what only CRI-O suffers.
import { expect, it } from 'vitest';
import {
  loseKubepodsSlice,
  removeOciRuntime,
  replaceRuntimeWithoutRestart,
  startKubeletBeforeRuntime,
} from '../faults.ts';
import { CONTAINERD, RUNC, waitFor } from '../lab.ts';
import { expectNoMark, expectStatus, invocationOf, isCordoned } from './support/checks.ts';
import { expectNoOrphan, expectRuntime } from './support/runtimes.ts';
import { useCluster } from './support/scenario.ts';
import { deployWorkloads, podsOf, setBudget } from './support/workloads.ts';

const scenario = useCluster('doctor', { runtime: { name: 'containerd', version: CONTAINERD.v1_7 } });

const webPods = () => scenario.lab.kubectl('get', 'pods', '--selector=app=web', '-o=name');

/** Gives w2 a pod that a drain would evict, and returns its name. */
async function lodgeOnW2() {
  const { lab } = scenario;
  const nodeSelector = { 'kubernetes.io/hostname': 'w2' };
  await lab.apply({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'lodger' },
    spec: podsOf('lodger', { image: lab.pauseImage }, { nodeSelector }),
  });
  await lab.kubectl('rollout', 'status', 'deployment/lodger');
  return lab.kubectl('get', 'pods', '--selector=app=lodger', '-o=name');
}

it('a healthy cluster gives no finding, and is left as it was', async () => {
  const { belay, lab } = scenario;
  await deployWorkloads(lab);
  expect(await belay.doctor()).toMatchObject({ status: 0, found: [] });
  await expectNoMark(lab);
  for (const node of lab.nodes) expect(await node.run('ls /var/lib')).not.toContain('belay');
});

it('with every node broken and no pod to be evicted, it names each failure and changes nothing', async () => {
  const { belay, lab } = scenario;
  await setBudget(lab, 4);
  await loseKubepodsSlice(lab, lab.node('cp1'));
  await Promise.all([removeOciRuntime(lab, lab.node('w1')), startKubeletBeforeRuntime(lab.node('w2'))]);
  const kubelets = () => Promise.all(lab.nodes.map((node) => invocationOf(node, 'kubelet')));
  const before = await kubelets();

  expect(await belay.doctor('--ssh-user', 'ops')).toMatchObject({
    status: 3,
    found: expect.arrayContaining([
      'cp1 kubepods-slice-missing',
      'w1 oci-runtime-missing',
      'w2 kubelet-before-runtime',
    ]),
  });
  expect(await kubelets()).toEqual(before);
});

it('belay diagnose names the same failures from the journals', async () => {
  const { belay, lab } = scenario;
  const expected = { cp1: 'kubepods-slice-missing', w1: 'oci-runtime-missing', w2: 'kubelet-before-runtime' };
  for (const [name, id] of Object.entries(expected)) {
    expect(await belay.diagnose(await lab.node(name).run('journalctl'))).toEqual([id]);
  }
});

it('--fix repairs them all with no drain', async () => {
  const { belay, lab } = scenario;
  const before = await webPods();
  // A mask that systemd has not taken in.
  const cp1 = lab.node('cp1');
  await cp1.run('ln -s /dev/null /run/systemd/system/kubepods-burstable.slice');
  expect(await cp1.run('systemctl show --value --property LoadState kubepods-burstable.slice')).toBe(
    'loaded',
  );

  expectStatus(await belay.fix(), 0);
  expect(await cp1.run('ls /run/systemd/system')).not.toMatch(/^kubepods.*\.slice$/m);
  expect(await webPods()).toBe(before);
  expect(await belay.doctor()).toMatchObject({ status: 0, found: [] });
  await lab.kubectl('delete', 'pods', '--selector=app=witness');
  await expectNoMark(lab);
});

it('the kubelet that was repaired also stays up after a reboot', async () => {
  const { belay, lab } = scenario;
  await lab.node('w2').reboot();
  await lab.waitUntilReady();
  expect(await lab.node('w2').run('systemctl show --value --property NRestarts kubelet')).toBe('0');
  expect(await belay.doctor()).toMatchObject({ status: 0, found: [] });
});

it('a runtime that is a major version older than its files is restarted only once it is drained', async () => {
  const { belay, lab } = scenario;
  await replaceRuntimeWithoutRestart(lab.node('w1'), { daemonOnly: true });
  expect(await belay.doctor()).toMatchObject({ status: 3, found: ['w1 runtime-not-restarted'] });
  await replaceRuntimeWithoutRestart(lab.node('w1'));
  await lab.kubectl(
    'delete',
    'pods',
    '--selector=app=web',
    '--field-selector=spec.nodeName=w2',
    '--wait=false',
  );

  const outcome = await belay.fix(...belay.settings({ deadlines: { drain: '10s' } }));
  expectStatus(outcome, 4);
  expect(outcome.stdout).toContain('held by PodDisruptionBudget default/web');
  await setBudget(lab, 1);
  expectStatus(await belay.run('retry', 'w1', '--watch'), 0);
  await expectRuntime(lab, lab.node('w1'), CONTAINERD.v2, /runc$/);
});

it('containers that a restart has orphaned are ended', async () => {
  const { belay, lab } = scenario;
  const w2 = lab.node('w2');
  await removeOciRuntime(lab, w2);
  await w2.run('systemctl restart containerd');
  await waitFor('the node to be broken', async () =>
    (await belay.doctor()).found.includes('w2 oci-runtime-missing'),
  );
  expectStatus(await belay.fix(), 0);
  await expectNoOrphan(lab, w2);
});

it('a node that has lost its only runc gets a release, and a rejected checkpoint is set aside', async () => {
  const { belay, lab } = scenario;
  const lodger = await lodgeOnW2();
  await lab.node('w1').run('rm -f /usr/bin/runc /usr/local/bin/runc');
  await lab.node('w2').run(`
    systemctl stop kubelet
    sed -i 's/"checksum":[0-9]*/"checksum":1/' /var/lib/kubelet/cpu_manager_state
    systemctl start kubelet`);
  const expected = ['w1 oci-runtime-missing', 'w2 kubelet-checkpoint-rejected'];
  await waitFor('both to show', async () => {
    const { found } = await belay.doctor();
    return expected.every((finding) => found.includes(finding));
  });

  expectStatus(await belay.fix('--oci-runtime', `runc@${RUNC.newer}`, '--mirror', lab.mirror), 0);
  expect(await lab.node('w1').run('runc --version')).toContain(RUNC.newer);
  const setAside = await lab.node('w2').run('cat /var/lib/belay/snapshots/*/checkpoints/cpu_manager_state.*');
  expect(JSON.parse(setAside).checksum).toBe(1);
  expect(await lab.kubectl('get', 'pods', '--selector=app=lodger', '-o=name')).toBe(lodger);
});

it('a drain does not wait for pods that a kubelet, healthy but cut off from the API, cannot end', async () => {
  const { belay, lab } = scenario;
  await lodgeOnW2();
  await lab.kubectl('delete', 'poddisruptionbudget', 'web');
  // Until a reboot empties /run.
  const w2 = lab.node('w2');
  await w2.write({
    '/run/systemd/system/kubelet.service.d/lab.conf': ['[Service]', 'Environment=HTTPS_PROXY=127.0.0.1:1'],
  });
  await w2.run('systemctl daemon-reload; systemctl restart kubelet');
  await lab.kubectl('wait', 'node/w2', '--for=condition=Ready=Unknown', '--timeout=100s');

  const hurry = belay.settings({ deadlines: { mend: '20s', drain: '3m' } });
  expectStatus(await belay.fix(...hurry, '--reboot', 'if-needed'), 0);
  expect((await belay.status()).nodes[0]?.mended?.remedies).toEqual(['restart-kubelet', 'reboot']);
  expect(await belay.succeed('logs', 'w2')).toMatch(/the node could not stop .*default\/lodger-/);
  await expectNoMark(lab);
});

it('the last remedy is a reboot, if that is allowed', async () => {
  const { belay, lab } = scenario;
  // Pods' slices cannot be started, until a reboot empties /run.
  const w1 = lab.node('w1');
  await w1.write({
    '/run/systemd/system/kubepods-besteffort-.slice.d/lab.conf': ['[Unit]', 'Requires=lost.service'],
  });
  await w1.run('systemctl daemon-reload');
  const hurry = belay.settings({ deadlines: { mend: '20s', examine: '15s' } });

  expectStatus(await belay.fix(...hurry), 4);
  expect(await isCordoned(lab, 'w1')).toBe(true);
  expectStatus(await belay.fix(...hurry, '--reboot', 'if-needed', '--take-over'), 0);
  expect((await belay.status()).nodes[0]?.mended?.remedies).toEqual([
    'restart-kubelet',
    'restart-runtime',
    'reboot',
  ]);
  await expectNoMark(lab);
});
