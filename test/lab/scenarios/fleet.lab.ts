// Two clusters of one node each, in two stages.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { addDropIn } from '../faults/drop-in.ts';
import { formCluster } from '../kubeadm.ts';
import { waitFor } from '../lab.ts';
import { expectStatus, runningVersion } from './support/checks.ts';
import { FROM, TO, useCluster } from './support/scenario.ts';

const scenario = useCluster('fleet', { workers: 1 });
const NODES = { staging: 'cp1', prod: 'w1' };

const pathOf = (name: string) => join(scenario.belay.home, name);
const fleet = (command: string, ...flags: string[]) =>
  scenario.belay.run('fleet', ...command.split(' '), '-f', pathOf('fleet.yaml'), ...flags);
const versions = (program: string) =>
  Promise.all(Object.values(NODES).map((node) => runningVersion(scenario.lab.node(node), program)));

async function rollout() {
  const { stdout } = await scenario.belay.run('fleet', 'report', '-o', 'json');
  return JSON.parse(stdout);
}

function until(cluster: number, state: string) {
  const isReached = async () => (await rollout()).clusters[cluster].state === state || undefined;
  return waitFor(`cluster ${cluster} to be ${state}`, isReached, { timeoutMs: 360_000, intervalMs: 3000 });
}

/** A plan runs kubeadm too, on its copy, so the upgrade must have begun. */
async function untilKubeadmRuns(cluster: number) {
  await until(cluster, 'running');
  const node = scenario.lab.node(Object.values(NODES)[cluster]);
  await waitFor('kubeadm to run', () => node.run("pgrep --full '^[^ ]*/kubeadm upgrade apply'"), {
    timeoutMs: 120_000,
  });
}

beforeAll(async () => {
  const { lab, belay } = scenario;
  const second = lab.node('w1');
  await lab.kubectl('delete', 'node', 'w1');
  await second.run('kubeadm reset --force');
  await formCluster(second, [], lab.shape, {
    configFile: '/root/kubeadm.yaml',
    kubeconfig: pathOf('prod.conf'),
  });

  belay.variables = { STAGING_SUDO: 'secret-of-staging', PROD_SUDO: 'secret-of-prod' };
  const own = (name: string, kubeconfig: string) => ({
    kubeconfig,
    sudo: { passwordEnv: `${name.toUpperCase()}_SUDO` },
    hooks: {
      beforeDrain: { onWorker: `{ env | grep -o '^[A-Z]*_SUDO'; kubectl get nodes -o name; } >${name}.seen` },
    },
  });
  const files = {
    'staging.yaml': own('staging', lab.kubeconfig),
    'prod.yaml': own('prod', 'prod.conf'),
    'fleet.yaml': {
      name: 'lab',
      defaults: {
        to: TO,
        mirror: lab.mirror,
        ssh: { user: 'root', key: lab.sshKey, knownHosts: lab.knownHosts },
        deadlines: { startKubelet: '30s', prove: '75s' },
      },
      stages: [
        { name: 'first', clusters: ['staging.yaml'], soak: '5s', gates: { command: 'true' } },
        { name: 'second', clusters: ['prod.yaml'] },
      ],
    },
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(pathOf(name), stringify(content));
});

it('shows both clusters, and plans them', async () => {
  const status = await fleet('status');
  console.log(status.stdout);
  expectStatus(status, 0);
  expect(status.stdout).toMatch(
    /staging +first +1.33.4 +1\/1 +ended 2026-06-28 +until \d{4}.*\nprod +second +1.33.4/,
  );
  expectStatus(await fleet('plan', '--detailed-exitcode', '--no-rehearsal'), 5);
});

it("goes on after Temporal is killed, and the first cluster's failure holds back the second", async () => {
  const { lab, belay } = scenario;
  const heal = await addDropIn(lab.node('cp1'), 'kubelet', 'broken', [
    `ExecStartPre=/bin/sh -c '! kubelet --version | grep -q ${TO}'`,
  ]);
  expectStatus(await fleet('upgrade', '--yes', '--detach', '--reason', 'CHG-1'), 0);
  await untilKubeadmRuns(0);
  belay.killServer();

  const halted = await belay.run('fleet', 'resume', '--watch');
  console.log(halted.stdout);
  expectStatus(halted, 4);
  expect(await rollout()).toMatchObject({
    state: 'halted',
    clusters: [{ state: 'halted' }, { state: 'waiting' }],
  });
  expect([await versions('kubelet'), await versions('kube-apiserver')]).toEqual([
    [FROM, FROM],
    [TO, FROM],
  ]);
  expect(existsSync(pathOf('prod.seen'))).toBe(false);
  // A job that is run again finds the rollout, and lifts no halt.
  expectStatus(await fleet('upgrade', '--yes'), 4);
  await heal();
});

it("ends once the node is retried, although the second cluster's worker is killed", async () => {
  const { belay } = scenario;
  await belay.succeed('retry', 'cp1');
  const watch = belay.run('fleet', 'watch');
  await untilKubeadmRuns(1);
  const { uid } = (await rollout()).clusters[1];
  process.kill(JSON.parse(readFileSync(pathOf(`workers/${uid}.json`), 'utf8')).pid, 'SIGKILL');

  expectStatus(await watch, 0);
  expect([await versions('kubelet'), await versions('kube-apiserver')].flat()).toEqual([TO, TO, TO, TO]);
  expect(readFileSync(pathOf('staging.seen'), 'utf8')).toBe('STAGING_SUDO\nnode/cp1\n');
  expect(readFileSync(pathOf('prod.seen'), 'utf8')).toBe('PROD_SUDO\nnode/w1\n');
  expect((await belay.histories()).join()).not.toMatch(/secret-of|c2VjcmV0LW9m|NlY3JldC1vZ|zZWNyZXQtb2/);
  console.log(await belay.succeed('fleet', 'report'));
  expectStatus(await fleet('upgrade', '--yes', '--no-rehearsal'), 0);
});

it("renews the certificates on a team's service, where each worker reaches one cluster", async () => {
  const { lab, belay } = scenario;
  const serials = () =>
    Promise.all(
      Object.values(NODES).map((node) => lab.node(node).run('sha256sum /etc/kubernetes/pki/apiserver.crt')),
    );
  const before = await serials();
  const server = lab.spawn(belay.temporalProgram, ['server', 'start-dev', '--headless', '--port', '7777'], {
    stdio: 'ignore',
  });
  onTestFinished(() => void server.kill('SIGKILL'));
  belay.temporalAddress = '127.0.0.1:7777';
  await waitFor('the service to answer', () => belay.succeed('list'));
  const startWorker = (kubeconfig: string) => {
    const worker = belay.start('worker', '--kubeconfig', kubeconfig);
    onTestFinished(() => void worker.kill('SIGKILL'));
  };

  startWorker(lab.kubeconfig);
  expectStatus(await fleet('certs renew', '--yes', '--detach'), 0);
  await until(1, 'planning');
  expect((await serials()).map((serial, at) => serial === before[at])).toEqual([false, true]);

  startWorker(pathOf('prod.conf'));
  expectStatus(await belay.run('fleet', 'watch'), 0);
  expect((await serials())[1]).not.toBe(before[1]);
  expect(readFileSync(pathOf('prod.seen'), 'utf8')).toBe('PROD_SUDO\nnode/w1\n');
});
