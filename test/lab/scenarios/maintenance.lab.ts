// belay patch, reboot and run on a real cluster. A reboot here restarts a node's user space, and not its kernel.
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { waitFor } from '../lab.ts';
import { MIRROR_URL } from '../shape.ts';
import { becomeOutdated, listInstalled, publishUpdates } from '../updates.ts';
import { expectNoMark, expectStatus, expectVersionEverywhere, isCordoned } from './support/checks.ts';
import { FROM, useCluster } from './support/scenario.ts';

const scenario = useCluster('maintenance', { workers: 1 });

beforeAll(() => publishUpdates(scenario.lab));

const belayOn = (command: string, ...words: string[]) =>
  scenario.belay.run(command, ...scenario.belay.target, ...words);

const bootIds = () =>
  Promise.all(scenario.lab.nodes.map((node) => node.run('cat /proc/sys/kernel/random/boot_id')));

it('leaves nodes alone that need nothing', async () => {
  for (const words of [['patch'], ['reboot', '--if-needed']]) {
    const outcome = await belayOn(...words, '--yes');
    expectStatus(outcome, 0);
    expect(outcome.stdout).toContain(`No node needs a ${words[0]}`);
  }
});

it('patches from a saved plan, across a kill in a package script, and reboots for the kernel', async () => {
  const { belay, lab } = scenario;
  const w1 = lab.node('w1');
  await w1.run(`${becomeOutdated('apt', `${MIRROR_URL}/updates.example`)}; touch /hold`);
  await w1.reboot();
  await lab.waitUntilReady();
  const [cp1Boot, w1Boot] = await bootIds();

  const saved = join(belay.home, 'patch.json');
  const hooks = { afterDrain: [{ onNode: `${listInstalled('apt')} >/root/$BELAY_OPERATION-drained` }] };
  const planned = await belayOn('patch', '--out', saved, ...belay.settings({ hooks }));
  expectStatus(planned, 0);
  expect(planned.stdout).toContain('lab-helper=1-1.1, lab-kernel=3-1.1, lab-secure=3-1.1, lab-tool=3-1.1');
  expectStatus(await belayOn('patch', '--plan', saved, '--yes', '--detach'), 0);

  await waitFor("the package's script", () => w1.run('test -e /held && echo held'), { timeoutMs: 300_000 });
  expect(await isCordoned(lab, 'w1')).toBe(true);
  belay.killWorker();
  await w1.run("systemctl kill --signal KILL 'belay-*-install-updates.*'; rm /hold");
  const outcome = await belay.run('resume', '--watch');
  expectStatus(outcome, 0);

  expect(outcome.stdout).toContain('1 node patched and proved');
  expect(await w1.run('cat /root/patch-drained')).toContain('lab-tool 1');
  expect(await w1.run(listInstalled('apt'))).toBe(
    'cri-tools 1,lab-held 1,lab-helper 1,lab-kernel 3,lab-monitor 1,lab-needy 1,lab-secure 3,lab-tool 3',
  );
  expect(await bootIds()).toEqual([cp1Boot, expect.not.stringContaining(w1Boot)]);
  expect((await belayOn('patch', '--dry-run')).stdout).toContain('No node needs a patch');
  await expectNoMark(lab);
  expect(await w1.run('test -e /var/lib/belay || echo gone')).toBe('gone');
});

it('reboots the nodes that need it, the only control plane too', async () => {
  const { lab } = scenario;
  const before = await bootIds();
  await lab.node('cp1').run('touch /run/reboot-required');
  await lab.node('w1').run(`
    cp /usr/lib/x86_64-linux-gnu/libm.so.6 /usr/lib/liblab.so.1
    systemd-run --quiet --service-type exec --setenv LD_PRELOAD=/usr/lib/liblab.so.1 sleep infinity
    sleep 1; rm /usr/lib/liblab.so.1`);
  const outcome = await belayOn('reboot', '--if-needed', '--yes');
  expectStatus(outcome, 0);

  expect(outcome.stdout).toMatch(/reboot-required exists[^]*library that was replaced/);
  for (const id of await bootIds()) expect(before).not.toContain(id);
  expect((await belayOn('reboot', '--if-needed', '--dry-run')).stdout).toContain('No node needs a reboot');
  await expectVersionEverywhere(lab, FROM);
  await expectNoMark(lab);
});

it('runs a command once, and only a retry repeats one that a reboot cut off', async () => {
  const { belay, lab } = scenario;
  const w1 = lab.node('w1');
  const text = `it's "$(hostname)"; a\\b!`;
  const script =
    'printf "%s\\n" "$1" >>/root/runs; [ -e /root/booted ] || { touch /root/booted; reboot; sleep 60; }';
  const halted = await belayOn('run', '--limit', 'w1', '--yes', '--', 'sh', '-c', script, 'sh', text);
  expectStatus(halted, 4);
  expect(halted.stdout).toContain('cut off');
  expect(await w1.run('cat /root/runs')).toBe(text);
  expect(await isCordoned(lab, 'w1')).toBe(true);

  expectStatus(await belay.run('retry', 'w1', '--watch'), 0);
  expect(await w1.run('cat /root/runs')).toBe(`${text}\n${text}`);
  await expectNoMark(lab);
});
