import type { V1Node } from '@kubernetes/client-node';
import { beforeAll, expect, it } from 'vitest';
import { BOOT_CHOICE, CRI_SOCKET, kubeletTaskOf, makeImmutable } from '../immutable/image.ts';
import { makeUsrReadOnly, USR_CHOICE } from '../immutable/read-only-usr.ts';
import { type LabNode, waitFor } from '../lab.ts';
import { runDaemonSet } from '../workloads/daemon-sets.ts';
import { expectStatus, isCordoned } from './support/checks.ts';
import { FROM, TO, useCluster } from './support/scenario.ts';

const REBOOTS = 20;
const STAGE = ['--image-command', `echo "$BELAY_TO" >${BOOT_CHOICE}`];
const BACK = ['--image-back-command', `echo "$BELAY_FROM" >${BOOT_CHOICE}`];

const scenario = useCluster('immutable', { workers: 2, images: true });
const bootIdOf = (node: LabNode) => node.run('cat /proc/sys/kernel/random/boot_id');

/** It reports this boot and this version, and gets a pod of ours running. */
async function expectWorkingKubelet(node: LabNode, version: string) {
  const { lab } = scenario;
  const { status, spec } = await lab.get<V1Node>('node', node.name);
  expect(status?.nodeInfo).toMatchObject({ bootID: await bootIdOf(node), kubeletVersion: `v${version}` });
  expect(spec?.unschedulable).toBeUndefined();
  const overrides = JSON.stringify({ spec: { nodeName: node.name } });
  await lab.kubectl('run', 'witness', `--image=${lab.pauseImage}`, `--overrides=${overrides}`);
  await lab.kubectl('wait', '--for=condition=Ready', '--timeout=30s', 'pod/witness');
  await lab.kubectl('delete', 'pod/witness');
}

beforeAll(async () => {
  const { lab } = scenario;
  await runDaemonSet(lab, { name: 'agent', container: { args: ['serve', '8080'] } });
  await makeImmutable(lab.node('w1'), FROM);
});

it('has a node with no systemd, bash, curl or GNU tools, whose kubelet dies at the boot', async () => {
  const w1 = scenario.lab.node('w1');
  expect(await w1.run('for tool in systemctl journalctl bash curl; do command -v $tool || true; done')).toBe(
    '',
  );
  expect(await w1.run('readlink -f "$(which timeout)"')).toBe('/bin/busybox');
  await waitFor('the kubelet to die', async () => (await kubeletTaskOf(w1)) === 'STOPPED');
});

it('finds that, says how to make the image wait, and repairs it', async () => {
  const { belay, lab } = scenario;
  const { found, stdout } = await belay.doctor();
  expect(found).toEqual(['w1 kubelet-before-runtime']);
  expect(stdout).toContain(`until ctr --address ${CRI_SOCKET} version`);
  expectStatus(await belay.fix(), 0);
  await expectWorkingKubelet(lab.node('w1'), FROM);
  expect((await belay.doctor()).found).toEqual([]);
});

it('asks for the command that stages an image', async () => {
  const { blockers } = await scenario.belay.plan('--to', TO);
  expect(blockers.map(({ node, id }) => `${node} ${id}`)).toEqual(['w1 image-command-missing']);
});

it(`ends ${REBOOTS} reboots with a working kubelet ${REBOOTS} times`, async () => {
  const { belay, lab } = scenario;
  const w1 = lab.node('w1');
  const boots = new Set([await bootIdOf(w1)]);
  let diedFirst = 0;
  for (let reboot = 0; reboot < REBOOTS; reboot++) {
    expectStatus(await belay.upgrade(...STAGE, ...belay.settings({ settle: '2s' })), 0);
    await expectWorkingKubelet(w1, FROM);
    boots.add(await bootIdOf(w1));
    if ((await w1.run('cat /var/log/kubelet.log')).includes('failed to run Kubelet')) diedFirst++;
  }
  console.log(`The kubelet had died at ${diedFirst} of ${REBOOTS} boots.`);
  expect(boots.size).toBe(REBOOTS + 1);
  expect(diedFirst).toBeGreaterThan(REBOOTS * 0.9);
  const baseline = JSON.parse(await w1.run('cat /var/lib/belay/snapshots/*/node/baseline.json'));
  expect(new Set(baseline.network.map(({ kind }) => kind))).toEqual(new Set(['pod', 'service', 'dns']));
  expect(await w1.run('ls /var/lib/belay')).toBe('snapshots');
});

it('leaves a node as it was when the command fails or hangs', async () => {
  const { belay, lab } = scenario;
  const w1 = lab.node('w1');
  const boot = await bootIdOf(w1);
  const halted = await belay.upgrade(
    ...belay.settings({ image: { command: 'echo no space; sleep 77' }, deadlines: { image: '3s' } }),
  );
  expectStatus(halted, 4);
  expect(halted.stdout).toContain('no space');
  expect(await w1.run('ps | grep "[s]leep 77" || true')).toBe('');
  expect([await bootIdOf(w1), await isCordoned(lab, 'w1')]).toEqual([boot, false]);
  await belay.run('abort', '--watch');
});

it('goes back from an image that has the wrong kubelet', async () => {
  const { belay, lab } = scenario;
  const wrong = ['--image-command', `echo ${TO} >${BOOT_CHOICE}`];
  const halted = await belay.upgrade(...wrong, ...BACK, ...belay.settings({ deadlines: { prove: '45s' } }));
  expectStatus(halted, 4);
  expect(halted.stdout).toContain(`the running kubelet is ${TO}, not ${FROM}`);
  expect(await belay.statesOfNodes()).toEqual({ w1: 'rolled-back' });
  await expectWorkingKubelet(lab.node('w1'), FROM);
  await belay.run('abort', '--watch');
});

it('upgrades a control plane on such a node too, and a worker that has systemd and a read-only /usr', async () => {
  const { belay, lab } = scenario;
  const cp1 = lab.node('cp1');
  await makeUsrReadOnly(lab.node('w2'), [FROM, TO]);
  await makeImmutable(cp1, FROM);
  // With the only API server down, nothing but a person can start this kubelet.
  await cp1.run(
    'ctr -n services.linuxkit task delete kubelet; ctr -n services.linuxkit task start -d --null-io kubelet',
  );
  await lab.waitUntilReady();

  const choose = `if [ -d /var/lib/boot ]; then ${STAGE[1]}; else echo $BELAY_TO >${USR_CHOICE}; fi`;
  expectStatus(await belay.upgrade('--to', TO, '--image-command', choose), 0);
  for (const node of lab.nodes) await expectWorkingKubelet(node, TO);
  expect(JSON.parse(await lab.kubectl('get', '--raw=/version')).gitVersion).toBe(`v${TO}`);
});
