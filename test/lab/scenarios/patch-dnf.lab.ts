// belay patch with dnf, on a worker node that has Kubernetes from packages too.
import { expect, it } from 'vitest';
import { waitFor } from '../lab.ts';
import { SOURCES } from '../packages.ts';
import { MIRROR_URL } from '../shape.ts';
import { becomeOutdated, listInstalled, publishUpdates } from '../updates.ts';
import { expectNoMark, expectStatus, expectVersionEverywhere, isCordoned } from './support/checks.ts';
import { FROM, useCluster } from './support/scenario.ts';

const scenario = useCluster('patch-dnf', { workers: 1, packages: { w1: 'dnf' } });

const patch = (...words: string[]) => scenario.belay.run('patch', ...scenario.belay.target, ...words);
const onWorker = (script: string) => scenario.lab.node('w1').run(script);
const bootId = () => onWorker('cat /proc/sys/kernel/random/boot_id');

it('installs only the security update, and leaves a kubelet that nothing pins', async () => {
  const { lab } = scenario;
  await publishUpdates(lab);
  await onWorker(`
    rpm --erase --nodeps cri-tools
    ${becomeOutdated('dnf', `${MIRROR_URL}/updates.example`)}
    dnf versionlock delete kubelet kubeadm kubectl
    sed -i '/^exclude=/d; s,/v1.33/,/v1.34/,' ${SOURCES.dnf('kubernetes')}; dnf clean all`);
  expect(await onWorker('dnf --quiet list --upgrades kubelet')).toContain('1.34');
  await lab.node('w1').reboot();
  await lab.waitUntilReady();
  const before = await bootId();

  expectStatus(await patch('--security-only', '--limit', 'w1', '--yes'), 0);
  expect(await onWorker(listInstalled('dnf'))).toBe(
    'cri-tools 1,lab-held 1,lab-kernel 1,lab-monitor 1,lab-needy 1,lab-secure 3,lab-tool 1',
  );
  expect(await bootId()).toBe(before);
});

it('installs the rest across a kill in a package script, and reboots for the kernel', async () => {
  const { belay, lab } = scenario;
  const before = await bootId();
  await onWorker('touch /hold');
  expectStatus(await patch('--yes', '--detach'), 0);

  await waitFor("the package's script", () => onWorker('test -e /held && echo held'), { timeoutMs: 300_000 });
  expect(await isCordoned(lab, 'w1')).toBe(true);
  belay.killWorker();
  await onWorker("systemctl kill --signal KILL 'belay-*-install-updates.*'; rm /hold");
  expectStatus(await belay.run('resume', '--watch'), 0);

  expect(await onWorker(listInstalled('dnf'))).toBe(
    'cri-tools 1,lab-held 1,lab-helper 1,lab-kernel 3,lab-monitor 1,lab-needy 1,lab-secure 3,lab-tool 3',
  );
  expect(await onWorker('cat /etc/lab-tool.conf')).toBe('edited');
  expect(await bootId()).not.toBe(before);
  expect(await onWorker("rpm --query --queryformat '%{VERSION}' kubelet")).toBe(FROM);
  await expectVersionEverywhere(lab, FROM);
  expect((await patch('--dry-run')).stdout).toContain('No node needs a patch');
  await expectNoMark(lab);
});
