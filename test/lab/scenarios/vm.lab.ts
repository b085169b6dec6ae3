// A worker with its own kernel: cgroup v2, swap, SELinux enforcing and fapolicyd. It is slow, so each visit shows
// several things. The deadlines are belay's defaults. Each test also runs alone, with `-t`.
import type { V1Node } from '@kubernetes/client-node';
import { beforeAll, expect, it, vi } from 'vitest';
import {
  loseKubepodsSlice,
  makeContainerdStale,
  removeOciRuntime,
  startKubeletBeforeRuntime,
} from '../faults.ts';
import { CONTAINERD } from '../lab.ts';
import { ANY_JUMP } from '../runtime/choice.ts';
import { expectNoMark, expectStatus, isCordoned, runningVersion } from './support/checks.ts';
import { cutPowerInSwap, expectHardened, trustFilesOf } from './support/hardened.ts';
import { expectServiceAcrossNodes } from './support/network.ts';
import { expectRuntime } from './support/runtimes.ts';
import { FROM, TO, useCluster } from './support/scenario.ts';

const scenario = useCluster('vm', {
  // w1 is not upgraded. It takes CoreDNS, and kubeadm's Job, which has 15 s to finish.
  workers: 1,
  runtime: { name: 'containerd', version: CONTAINERD.v1_7 },
  vm: { swap: true, selinux: true, fapolicyd: true },
});

const FAIL = '/root/fail';
let isHalted = false;

// One proof takes about five minutes there, and a visit that is rolled back has two.
vi.setConfig({ testTimeout: 45 * 60_000 });

beforeAll(async () => {
  scenario.belay.timeoutMs = 40 * 60_000;
  await scenario.lab.kubectl('taint', 'node', 'vm1', 'lab/slow:PreferNoSchedule');
});

function upgrade() {
  const { belay } = scenario;
  const settings = belay.settings({ hooks: { afterUpgrade: [{ onNode: `test ! -e ${FAIL}` }] } });
  const runtime = ['--runtime-version', CONTAINERD.v2, ...ANY_JUMP];
  return belay.upgrade('--to', TO, ...runtime, '--limit', '!w1', ...settings);
}

it('the node has cgroup v2, is hardened, and its pods reach a Service on another', async () => {
  const { lab } = scenario;
  const vm = lab.node('vm1');
  expect(await vm.run('stat --file-system --format %T /sys/fs/cgroup')).toBe('cgroup2fs');
  expect(await vm.run('cat /proc/cmdline')).toContain('BOOT_IMAGE=');
  expect((await lab.get<V1Node>('node', 'vm1')).status?.nodeInfo?.kernelVersion).toContain('cloud-amd64');
  await expectHardened(vm);
  await expectServiceAcrossNodes(lab);
});

it('a visit that fails on the new kubelet and runtime is rolled back, with the trust files', async () => {
  const { belay, lab } = scenario;
  const vm = lab.node('vm1');
  const before = await trustFilesOf(vm);
  await vm.run(`touch ${FAIL}`);
  const outcome = await upgrade();
  isHalted = outcome.status === 4;
  await vm.run(`rm ${FAIL}`);

  expectStatus(outcome, 4);
  expect.soft(outcome.stdout + outcome.stderr).toContain('vm1: fapolicyd runs, so belay writes');
  expect((await belay.status()).nodes, outcome.stdout).toMatchObject([
    { state: 'done' },
    { state: 'rolled-back', failure: { id: 'hook-failed' } },
  ]);
  expect(await runningVersion(vm, 'kubelet')).toBe(FROM);
  await expectRuntime(lab, vm, CONTAINERD.v1_7, /runc$/);
  expect(await isCordoned(lab, 'vm1')).toBe(false);
  expect(await trustFilesOf(vm)).toBe(before);
  await expectHardened(vm);
});

it('the upgrade outlasts a power cut between two files of the runtime', async () => {
  const { belay, lab } = scenario;
  const vm = lab.node('vm1');
  const { outcome, wasCut } = await cutPowerInSwap(vm, () =>
    isHalted ? belay.run('retry', 'vm1', '--watch') : upgrade(),
  );

  expectStatus(outcome, 0);
  expect(wasCut).toBe(true);
  expect(await runningVersion(vm, 'kubelet')).toBe(TO);
  expect((await lab.get<V1Node>('node', 'vm1')).status?.nodeInfo?.kubeletVersion).toBe(`v${TO}`);
  await expectRuntime(lab, vm, CONTAINERD.v2, /runc$/);
  expect(await vm.run('containerd-shim-runc-v2 -v')).toContain(CONTAINERD.v2);
  await expectHardened(vm);
  await expectNoMark(lab);
});

it('doctor names and repairs a lost slice and a lost OCI runtime', async () => {
  const { belay, lab } = scenario;
  const vm = lab.node('vm1');
  await removeOciRuntime(lab, vm);
  await vm.run('cp /usr/local/bin/runc /usr/bin/runc');
  await loseKubepodsSlice(lab, vm);
  await vm.run('rm /usr/bin/runc');
  expect((await belay.doctor()).found).toEqual(
    expect.arrayContaining(['vm1 oci-runtime-missing', 'vm1 kubepods-slice-missing']),
  );

  expectStatus(await belay.fix(), 0);
  expect(await belay.doctor()).toMatchObject({ status: 0, found: [] });
  await lab.kubectl('delete', 'pods', '--selector=app=witness', vm.patience);
});

it('doctor names and repairs a kubelet that died before its runtime, and a runtime that was not restarted', async () => {
  const { belay, lab } = scenario;
  const vm = lab.node('vm1');
  await startKubeletBeforeRuntime(vm, 45);
  await vm.run('rm /etc/systemd/system/containerd.service.d/lab-slow-start.conf; systemctl daemon-reload');
  await makeContainerdStale(vm);
  expect((await belay.doctor()).found).toEqual(
    expect.arrayContaining(['vm1 kubelet-before-runtime', 'vm1 runtime-not-restarted']),
  );

  expectStatus(await belay.fix(), 0);
  await vm.reboot();
  await lab.waitUntilReady();
  expect(await vm.run('systemctl show --value --property NRestarts kubelet')).toBe('0');
  expect(await belay.doctor()).toMatchObject({ status: 0, found: [] });
  await expectHardened(vm);
});
