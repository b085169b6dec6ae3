// What needs a kernel of its own: the move to cgroup v2, its way back, and a kernel update. The tests run in order.
import type { V1Node } from '@kubernetes/client-node';
import { beforeAll, expect, it, vi } from 'vitest';
import { MIRROR_URL } from '../shape.ts';
import { KERNEL_UPDATES } from '../vm/disk.ts';
import { expectNoMark, expectStatus, isCordoned } from './support/checks.ts';
import { useCluster } from './support/scenario.ts';

const scenario = useCluster('kernel', { workers: 0, vm: { cgroupV1: true } });

const CGROUPS = 'stat --file-system --format %T /sys/fs/cgroup';
const BOOT_FILES =
  'find /etc/default/grub* /boot/grub/grub.cfg -type f -printf "%p %m " -exec sha256sum {} \\; | sort';

vi.setConfig({ testTimeout: 45 * 60_000 });

beforeAll(() => {
  scenario.belay.timeoutMs = 40 * 60_000;
});

const onVm = (script: string) => scenario.lab.node('vm1').run(script);
const belayOn = (command: string, ...words: string[]) =>
  scenario.belay.run(...command.split(' '), ...scenario.belay.target, '--limit', 'vm1', ...words);
const migrate = (...words: string[]) => belayOn('migrate cgroup-v2', ...words);

/** As a monitoring agent of the time of cgroup v1. */
function agent(path: string) {
  const labels = { app: 'agent' };
  const spec = {
    nodeSelector: { 'kubernetes.io/hostname': 'vm1' },
    containers: [
      { name: 'agent', image: scenario.lab.pauseImage, volumeMounts: [{ name: 'own', mountPath: '/own' }] },
    ],
    volumes: [{ name: 'own', hostPath: { path, type: 'Directory' } }],
  };
  return {
    apiVersion: 'apps/v1',
    kind: 'DaemonSet',
    metadata: { name: 'agent' },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}

it('the plan names a grub.cfg that was written by hand, and a pod that needs cgroup v1', async () => {
  const { lab } = scenario;
  expect(await onVm(CGROUPS)).toBe('tmpfs');
  await lab.apply(agent('/sys/fs/cgroup/memory'));
  await lab.kubectl('rollout', 'status', 'daemonset/agent', lab.node('vm1').patience);
  const outcome = await migrate('--dry-run');
  expectStatus(outcome, 3);
  expect(outcome.stdout).toMatch(/boot-loader-unsupported[^]*default\/DaemonSet\/agent mounts/);
});

it('a node whose DaemonSet fails under cgroup v2 goes back to v1, with the very files that it had', async () => {
  const { belay, lab } = scenario;
  // As in a cloud image, a drop-in overrides the main file.
  await onVm(`
    mkdir -p /etc/default/grub.d
    echo 'GRUB_CMDLINE_LINUX_DEFAULT=systemd.unified_cgroup_hierarchy=0' >/etc/default/grub.d/50-cloud.cfg
    update-grub`);
  const before = await onVm(BOOT_FILES);
  const outcome = await migrate('--ignore', 'pod-mounts-cgroups', '--yes');
  console.log(outcome.stdout);
  expectStatus(outcome, 4);

  expect.soft(outcome.stdout).not.toContain('kernel-arguments-change');
  expect.soft(outcome.stdout).toContain('went back to cgroup v1');
  expect((await belay.status()).nodes).toMatchObject([
    { state: 'rolled-back', failure: { message: expect.stringContaining('default/agent') } },
  ]);
  expect([await onVm(CGROUPS), await onVm(BOOT_FILES)]).toEqual(['tmpfs', before]);
  expect(await isCordoned(lab, 'vm1')).toBe(false);
});

it('a retry with a newer agent moves it to cgroup v2, across a kill of the worker', async () => {
  const { belay, lab } = scenario;
  const site = await onVm('cat /etc/default/grub /etc/default/grub.d/50-cloud.cfg');
  await lab.apply(agent('/sys/fs/cgroup'));
  await lab.kubectl('rollout', 'status', 'daemonset/agent', lab.node('vm1').patience);
  await belay.succeed('retry', 'vm1');
  await lab.node('vm1').run('until test -e /etc/default/grub.d/zz-belay-cgroup-v2.cfg; do sleep 2; done', {
    timeoutMs: 15 * 60_000,
  });
  belay.killWorker();
  const outcome = await belay.run('resume', '--watch');
  console.log(outcome.stdout);
  expectStatus(outcome, 0);

  expect(await onVm(CGROUPS)).toBe('cgroup2fs');
  expect((await onVm('cat /proc/cmdline')).match(/systemd\.unified\S*/g)).toEqual([
    'systemd.unified_cgroup_hierarchy=1',
  ]);
  expect(await onVm('cat /etc/default/grub /etc/default/grub.d/50-cloud.cfg')).toBe(site);
  expect((await migrate('--dry-run')).stdout).toContain('No node needs a move to cgroup v2');
  await expectNoMark(lab);
});

it("patch installs Debian 13's kernel and boots it, still with cgroup v2", async () => {
  const { lab } = scenario;
  expect(await onVm('uname -r')).toMatch(/^6\.1\./);
  // So that this test also runs alone: the new kernel has no cgroup v1.
  await onVm('update-grub');
  expectStatus(await migrate('--yes'), 0);
  await onVm(`echo 'deb [trusted=yes] ${MIRROR_URL}/${KERNEL_UPDATES}/ ./' >/etc/apt/sources.list`);
  const outcome = await belayOn('patch', '--yes');
  console.log(outcome.stdout);
  expectStatus(outcome, 0);

  expect(outcome.stdout).toContain('2 updates by apt');
  expect((await lab.get<V1Node>('node', 'vm1')).status?.nodeInfo?.kernelVersion).toMatch(/^6\.12\./);
  expect(await onVm(CGROUPS)).toBe('cgroup2fs');
  expect((await belayOn('patch', '--dry-run')).stdout).toContain('No node needs a patch');
  await expectNoMark(lab);
});
