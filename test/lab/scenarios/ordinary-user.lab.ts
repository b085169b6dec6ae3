// An account with no rights on its machine upgrades the cluster, while another account tries to get in.
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { ORDINARY, STRANGER, as, installForAll } from '../../support/accounts.ts';
import { expectNoMark, expectStatus, expectVersionEverywhere } from './support/checks.ts';
import { TO, useCluster } from './support/scenario.ts';
import { deployWorkloads, podsOf } from './support/workloads.ts';

const scenario = useCluster('ordinary-user', { addons: false });
const install = await installForAll();
afterAll(() => rmSync(install.folder, { recursive: true }));

const inHome = (name: string) => join(scenario.belay.home, name);

function asStranger(...argv: string[]) {
  const [program, ...args] = [...as(STRANGER), ...argv];
  return scenario.lab.exec(program, args, { cwd: '/', env: { HOME: '/nonexistent' } });
}

it('starts an upgrade that has a name, a hook and an approval', async () => {
  const { belay, lab } = scenario;
  await deployWorkloads(lab);
  const settings = belay.settings({
    name: 'lab-eu',
    approval: { drain: 'canaries' },
    hooks: {
      afterUncordon: [
        { onWorker: 'echo "$(id -un) $SITE $(kubectl get node "$BELAY_NODE" -o name)" >>hooks.log' },
      ],
    },
  });
  await belay.handTo(ORDINARY, install);
  belay.variables = { SITE: 'eu', KUBECONFIG: '/nonexistent' };
  expectStatus(await belay.upgrade('--to', TO, '--detach', ...settings), 0);
  const { id } = await belay.until('the approval', ({ state }) => state === 'awaiting-approval');
  expect(id).toMatch(/^lab-eu-1\.34\.3-/);
});

it('another account can neither read nor approve it', async () => {
  const { belay } = scenario;
  const { address, ui, isolated } = JSON.parse(readFileSync(inHome('server.json'), 'utf8'));
  const { id } = await belay.status();
  expect(isolated).toBe(true);

  const approve = ['workflow', 'signal', '-w', id, '--name=approve', '--input="w1"', '--address', address];
  expect((await asStranger(install.temporal, ...approve)).stderr).toContain('failed reaching server');
  const page = await asStranger('curl', '--silent', `${ui}/api/v1/namespaces/default/workflows`);
  expect(page.stdout).toContain('not logged in');
  expect(await belay.status()).toMatchObject({ state: 'awaiting-approval' });
});

it("a command from another shell starts a dead worker, with the hook's variable", async () => {
  const { belay } = scenario;
  belay.killWorker();
  belay.variables = { ...belay.variables, SITE: undefined };
  await belay.succeed('set', 'max-unavailable', '1');
  expect(await belay.status()).toMatchObject({ workerAlive: true });
});

it('halts before emptyDir data that the plan did not name, and goes on by its own advice', async () => {
  const { belay, lab } = scenario;
  const pods = podsOf('cache', { image: lab.pauseImage }, { volumes: [{ name: 'data', emptyDir: {} }] });
  await lab.kubectl('cordon', 'w2');
  await lab.apply({ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'cache' }, spec: pods });
  await lab.kubectl('rollout', 'status', 'deployment/cache');
  await lab.kubectl('uncordon', 'w2');
  const cachePods = () => lab.kubectl('get', 'pods', '-l=app=cache', '-o=name');
  const before = await cachePods();

  const halt = await belay.run('approve', 'w1', '--watch');
  expectStatus(halt, 4);
  expect(await cachePods()).toBe(before);
  const [, ...advice] = /belay accept-loss \S*cache/.exec(halt.stdout)[0].split(' ');
  await belay.succeed(...advice);
  const end = await belay.run('retry', 'w1', '--watch');
  expectStatus(end, 0);
  expect(end.stdout).toMatch(/etcd-\d+\.db/);
});

it('leaves every node on the target, and has run the hook as that user, on this cluster', async () => {
  const { lab } = scenario;
  await expectVersionEverywhere(lab, TO);
  await expectNoMark(lab);
  const lines = new Set(readFileSync(inHome('hooks.log'), 'utf8').trim().split('\n'));
  expect([...lines]).toEqual(['cp1', 'w1', 'w2'].map((node) => `${ORDINARY} eu node/${node}`));
});

it('adds neither CoreDNS nor kube-proxy to a cluster that had none', async () => {
  expect(await scenario.lab.kubectl('get', 'deployments,daemonsets', '-n', 'kube-system', '-o=name')).toBe(
    '',
  );
});
