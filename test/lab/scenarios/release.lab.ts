// What the release stored, this commit opens and carries on. Every later commit has to pass this.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { expectNoMark, expectStatus, expectVersionEverywhere, isCordoned } from './support/checks.ts';
import { releasedMain } from './support/release.ts';
import { TO, useCluster } from './support/scenario.ts';
import { deployWorkloads } from './support/workloads.ts';

const scenario = useCluster('release');

const inHome = (name: string) => join(scenario.belay.home, name);
const awaitsApprovalOf = (name: string) =>
  scenario.belay.until(
    `${name} to wait for approval`,
    ({ state, nodes }) =>
      state === 'awaiting-approval' && nodes.find((node) => node.name === name)?.step?.name === 'approval',
    10 * 60_000,
  );

let id: string;
let thisMain: string;

it('the release saves a plan, starts it, and is killed at an approval', async () => {
  const { belay, lab } = scenario;
  await deployWorkloads(lab);
  [thisMain, belay.main] = [belay.main, await releasedMain()];
  const settings = belay.settings({
    approval: { uncordon: 'all' },
    hooks: { afterUncordon: [{ onWorker: 'echo "$BELAY_NODE $BELAY_RESULT" >>hooks.log' }] },
  });
  expectStatus(await belay.plan('--to', TO, '--out', inHome('plan.json'), ...settings), 0);
  expectStatus(await belay.upgrade('--plan', inHome('plan.json'), '--detach'), 0);
  await awaitsApprovalOf('cp1');
  await belay.succeed('approve', 'cp1');
  ({ id } = await awaitsApprovalOf('w1'));

  belay.killWorker();
  belay.killServer();
  expect(readFileSync(inHome('format'), 'utf8')).toBe('1\n');
  expect(await isCordoned(lab, 'w1')).toBe(true);
});

it('this commit shows it, with no worker', async () => {
  const { belay } = scenario;
  belay.main = thisMain;
  expect(await belay.status()).toMatchObject({ id, state: 'awaiting-approval', done: 1, workerAlive: false });
  expect(await belay.succeed('logs', 'cp1')).toMatch(/Run kubeadm upgrade.*kubeadm upgrade apply/s);
});

it('this commit finishes the node in flight, and upgrades the last one', async () => {
  const { belay, lab } = scenario;
  await belay.succeed('approve', 'w1');
  await awaitsApprovalOf('w2');
  expectStatus(await belay.run('approve', 'w2', '--watch'), 0);

  await expectVersionEverywhere(lab, TO);
  await expectNoMark(lab);
  expect(readFileSync(inHome('hooks.log'), 'utf8')).toBe('cp1 upgraded\nw1 upgraded\nw2 upgraded\n');
});

it('this commit reports all of it, and opens the saved plan', async () => {
  const { belay } = scenario;
  const report = await belay.succeed('report', id);
  expect(report).toMatch(/approve cp1.*approve w1.*approve w2/s);
  for (const node of ['cp1', 'w1', 'w2'])
    expect(report).toMatch(new RegExp(`${node} .*1\\.33\\.4.*1\\.34\\.3`));
  expect(report).toContain(inHome(`snapshots/${id}`));

  const again = await belay.upgrade('--plan', inHome('plan.json'), '-o', 'json');
  expectStatus(again, 0);
  expect(again.stderr).toContain('No node needs upgrading');
});
