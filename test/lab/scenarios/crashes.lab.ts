// One upgrade, which each test hurts in another way.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { cutSsh, type Heal, slowKubeletStop } from '../faults.ts';
import { waitFor } from '../lab.ts';
import type { Upgrade } from './support/belay.ts';
import { expectNoMark, expectStatus, expectVersionEverywhere, runningVersion } from './support/checks.ts';
import { FROM, TO, useCluster } from './support/scenario.ts';
import { deployWorkloads, DESPITE_BUDGET, setBudget } from './support/workloads.ts';

const scenario = useCluster('crashes');

/** Each of the steps from stopping the kubelet to its proof, with every margin that belay adds to it. */
const DEADLINES = { stopKubelet: '30s', runtime: '20s', startKubelet: '20s', prove: '100s', guard: '20s' };
const LONGER_THAN_DEADLINES_MS = 125_000;

const noteOn = ({ nodes }: Upgrade, name: string) => nodes.find((node) => node.name === name)?.step?.note;
let healSlowStop: Heal;

/** Prints how long belay took to be at work again. That is a figure for docs/figures.md, and no test. */
async function resume(after: string, isAtWork: (history: string) => boolean, workflow: string) {
  const { belay } = scenario;
  const began = performance.now();
  await belay.succeed('resume');
  const { id } = await belay.status();
  await waitFor('a new attempt to heartbeat', async () =>
    isAtWork(await belay.temporal('workflow', 'describe', '-w', `${id}/${workflow}`, '-o', 'json')),
  );
  console.log(`at work again ${((performance.now() - began) / 1000).toFixed(1)} s after ${after}`);
}

function hasNewAttempt(description: string) {
  const [activity] = JSON.parse(description).pendingActivities ?? [];
  return activity?.attempt > 1 && activity.lastHeartbeatTime > activity.lastStartedTime;
}

it('a worker killed during kubeadm upgrade apply attaches to the same kubeadm', async () => {
  const { belay, lab } = scenario;
  await deployWorkloads(lab);
  await setBudget(lab, 4);
  healSlowStop = await slowKubeletStop(lab.node('cp1'), 5);
  expectStatus(
    await belay.upgrade(
      '--to',
      TO,
      '--detach',
      ...DESPITE_BUDGET,
      ...belay.settings({ deadlines: DEADLINES }),
    ),
    0,
  );
  const kubeadm = () => lab.node('cp1').run("pgrep --full '^[^ ]*/kubeadm upgrade apply'");
  const pid = await waitFor('kubeadm to run', kubeadm, { timeoutMs: 120_000 });

  await sleep(5000);
  belay.killWorker();
  expect(await belay.status()).toMatchObject({ state: 'running', workerAlive: false });
  await resume('the worker was killed', hasNewAttempt, 'control-plane/cp1');
  expect(await kubeadm()).toBe(pid);
});

it('an SSH link that is cut mid-step is waited for, and heals by itself', async () => {
  const { belay, lab } = scenario;
  const heal = await cutSsh(lab.node('cp1'));
  await belay.until('the cut to show', (upgrade) => noteOn(upgrade, 'cp1')?.startsWith('waiting'), 60_000);
  await heal();
  await belay.until(
    'the link to be back',
    (upgrade) => noteOn(upgrade, 'cp1')?.startsWith('kubeadm'),
    60_000,
  );
});

it("the control plane's kubelet comes back by itself when the worker dies just after stopping it", async () => {
  const { belay, lab } = scenario;
  const cp1 = lab.node('cp1');
  const kubelet = () => cp1.run('systemctl show --value --property SubState kubelet');
  await waitFor('the kubelet to stop', async () => (await kubelet()) === 'stop-post', { timeoutMs: 360_000 });
  belay.killWorker();
  const longEnough = sleep(LONGER_THAN_DEADLINES_MS);

  await waitFor('the kubelet to be dead', async () => (await kubelet()) === 'dead');
  await waitFor('the guard to start it', async () => (await kubelet()) === 'running');
  expect(await runningVersion(cp1, 'kubelet')).toBe(FROM);
  const log = await cp1.run('cat /var/lib/belay/run/jobs/*/*-kubeadm/log');
  expect(log.match(/SUCCESS!/g)).toHaveLength(1);
  expect(await cp1.run("journalctl | grep -c 'Started belay-.*-kubeadm[.][0-9]*[.]service'")).toBe('1');
  await healSlowStop();
  await longEnough;

  await belay.succeed('resume');
  const { nodes } = await belay.until('cp1 to be through', ({ nodes }) => nodes[0]?.state !== 'active');
  expect(nodes[0]).toMatchObject({ name: 'cp1', state: 'done' });
});

it('a Temporal server killed during a drain goes on with that drain', async () => {
  const { belay, lab } = scenario;
  const held = await belay.until('the drain to be held', (upgrade) =>
    noteOn(upgrade, 'w1')?.includes('held'),
  );
  expect(noteOn(held, 'w1')).toMatch(/default\/web-\S+ is held by PodDisruptionBudget default\/web/);

  belay.killServer();
  await resume('the server was killed', hasNewAttempt, 'workers/w1');
  await setBudget(lab, 3);
  expectStatus(await belay.run('watch'), 0);
});

it('nothing was rolled back, and nothing is left', async () => {
  const { belay, lab } = scenario;
  const histories = await belay.histories();
  expect(histories).toHaveLength(4);
  expect(histories.join()).not.toContain('EVENT_TYPE_ACTIVITY_TASK_FAILED');
  await expectVersionEverywhere(lab, TO);
  await expectNoMark(lab);
});
