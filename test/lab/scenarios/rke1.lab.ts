import { readFileSync, statSync } from 'node:fs';
import { beforeAll, expect, it } from 'vitest';
import { sha256Of } from '../cache/image.ts';
import { ETCD } from '../cache/etcd-releases.ts';
import { criDockerd, DOCKER, releaseFiles, waitFor } from '../lab.ts';
import { paths } from '../layout.ts';
import { RKE_STATE, RKE_STATE_SECRET, writeClusterYml } from '../rke/cluster.ts';
import { REGISTRY_LOGIN } from '../rke/containers.ts';
import { brokenHyperkube } from '../rke/images.ts';
import { expectNoMark, expectStatus, isCordoned, runningVersion } from './support/checks.ts';
import { beforeCreating, containersOn, expectDocker, idsOn } from './support/docker.ts';
import { useCluster } from './support/scenario.ts';
import { deployWorkloads, DESPITE_BUDGET, EVERYWHERE, podsOf } from './support/workloads.ts';

const [FROM, MINOR, PATCH, WITH_CRI_DOCKERD] = ['1.22.4', '1.23.5', '1.23.6', '1.24.3'];
const SLICE = 'kubepods-besteffort.slice';

const targets = [MINOR, PATCH, ...(criDockerd() ? [WITH_CRI_DOCKERD] : [])];
const scenario = useCluster('rke1', { rke: true, workers: 1, version: FROM, targets });
const to = (version: string, revision = 1) => ['--to', `v${version}-rancher1-${revision}`];
const dockerRelease = async (version: string) => [
  ...['--runtime-version', version],
  ...['--runtime-sha256', await sha256Of(releaseFiles.docker(version))],
];
let stateWrittenAt: number;

async function expectKubernetes(version: string) {
  const { lab } = scenario;
  for (const node of lab.nodes) expect(await runningVersion(node, 'kubelet'), node.name).toBe(version);
  for (const program of ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler']) {
    expect(await runningVersion(lab.node('cp1'), program), program).toBe(version);
  }
}

beforeAll(async () => {
  const { belay, lab } = scenario;
  // cluster.yml names a user who has Docker's socket and no sudo.
  belay.target = ['-i', paths.clusterYml, '--known-hosts', lab.knownHosts];
  belay.variables = { KUBECONFIG: '' };
  stateWrittenAt = statSync(RKE_STATE).mtimeMs;
  await deployWorkloads(lab);
});

it('has the node itself put Docker back where the new one would lock the login out', async () => {
  const { belay, lab } = scenario;
  const cp1 = lab.node('cp1');
  const refusal = 'case "$*" in *create*) [ ! -e /usr/local/bin/dockerd ] || exit 1 ;; esac';
  await cp1.run(`sed -i '1a ${refusal}' /usr/local/sbin/runc`);
  const halted = await belay.upgrade(...(await dockerRelease(DOCKER.older)));
  expectStatus(halted, 4);
  expect(halted.stdout).toContain('the new Docker starts no container');
  expect((await belay.statesOfNodes()).cp1).toBe('rolled-back');
  await expectDocker(lab, DOCKER.packaged);
  await cp1.run('sed -i 2d /usr/local/sbin/runc');
  await belay.run('abort', '--watch');
});

it('refuses a Docker that the target does not support, and takes Docker down', async () => {
  const { belay, lab } = scenario;
  const { blockers } = await belay.plan(...to(MINOR));
  expect(blockers.map(({ node, id }) => `${node} ${id}`)).toEqual([
    'cp1 docker-unsupported',
    'w1 docker-unsupported',
  ]);

  expectStatus(await belay.upgrade(...(await dockerRelease(DOCKER.older))), 0);
  await expectDocker(lab, DOCKER.older);
  await expectKubernetes(FROM);
});

it('leaves a control plane in service when its drain is blocked, with new containers beside the old', async () => {
  const { belay, lab } = scenario;
  const overrides = JSON.stringify({ spec: { nodeName: 'cp1' } });
  await lab.kubectl(
    'run',
    'held',
    '--labels=app=held',
    `--image=${lab.pauseImage}`,
    `--overrides=${overrides}`,
  );
  await lab.kubectl('wait', '--for=condition=Ready', 'pod/held');
  await lab.kubectl('create', 'poddisruptionbudget', 'held', '--selector=app=held', '--min-available=1');
  const settings = belay.settings({ drain: { deleteUnmanagedPods: true }, deadlines: { drain: '10s' } });
  expectStatus(await belay.upgrade(...to(MINOR), ...DESPITE_BUDGET, ...settings), 4);
  expect((await belay.status()).nodes[0]).toMatchObject({ name: 'cp1', failure: { step: 'drain' } });
  expect(await isCordoned(lab, 'cp1')).toBe(false);
  await belay.run('abort', '--watch');
  await lab.kubectl('delete', 'pod/held', 'poddisruptionbudget/held');
});

it('finishes that minor upgrade, changes no more than it must, and resumes from between rename and create', async () => {
  const { belay, lab } = scenario;
  const w1 = lab.node('w1');
  const before = await containersOn(w1);
  await beforeCreating(w1, 'kubelet', 'touch /run/held; sleep 600');

  expectStatus(await belay.upgrade(...to(MINOR), '--detach'), 0);
  await waitFor('the create', () => w1.run('ls /run/held'), { timeoutMs: 600_000, intervalMs: 1000 });
  expect(Object.keys(await containersOn(w1)).filter((name) => name.endsWith('kubelet'))).toEqual([
    'belay-old-kubelet',
  ]);
  belay.killWorker();
  await w1.run("systemctl kill --signal KILL 'belay-*start-kubelet*'");
  const resumed = await belay.run('resume', '--watch');
  expectStatus(resumed, 0);

  await expectKubernetes(MINOR);
  expect(await runningVersion(lab.node('cp1'), 'etcd')).toBe(ETCD.newer);
  expect(resumed.stdout).toContain(`kubernetes_version: v${MINOR}-rancher1-1`);
  const after = await containersOn(w1);
  expect(Object.keys(after).sort()).toEqual(Object.keys(before).sort());
  const definition = (name: string, { Config, HostConfig } = after[name]!) =>
    JSON.stringify([
      Config.Entrypoint,
      [...Config.Env].sort(),
      HostConfig.RestartPolicy,
      HostConfig.Binds ?? [],
    ]);
  for (const name of Object.keys(before)) {
    expect(definition(name)).toBe(definition(name, before[name]).replace('pause:3.5', 'pause:3.6'));
  }
  expect(await w1.run('docker exec kubelet cat /opt/rke-tools/version')).toBe('v0.1.80');
  await expectNoMark(lab);
});

it.each(['kube-apiserver', 'kubelet'])(
  'puts the very containers back where the new %s is bad',
  async (program) => {
    const { belay, lab } = scenario;
    const before = await idsOn(lab.node('cp1'));
    await writeClusterYml(lab.nodes, { system_images: { kubernetes: brokenHyperkube(PATCH, program) } });

    const impatient = belay.settings({ deadlines: { containers: '45s', prove: '75s' } });
    const halted = await belay.upgrade(...to(PATCH), ...impatient);
    expectStatus(halted, 4);
    expect(halted.stdout).toContain('bad build');
    expect((await belay.status()).nodes[0]).toMatchObject({ name: 'cp1', state: 'rolled-back' });
    expect(await idsOn(lab.node('cp1'))).toEqual(before);
    expect((await containersOn(lab.node('cp1')))[program]?.HostConfig.RestartPolicy.Name).toBe('always');
    await expectKubernetes(MINOR);

    await belay.run('abort', '--watch');
    await writeClusterYml(lab.nodes);
    await expectNoMark(lab);
  },
);

it('upgrades a patch version, and catches a missing slice before the uncordon', async () => {
  const { belay, lab } = scenario;
  const w1 = lab.node('w1');
  const before = await idsOn(w1);
  await beforeCreating(
    w1,
    'kubelet',
    `systemctl stop ${SLICE}; systemctl mask --runtime ${SLICE}; touch /run/lost`,
  );

  const upgrade = belay.upgrade(...to(PATCH));
  await waitFor('the slice to go', () => w1.run('ls /run/lost'), { timeoutMs: 600_000, intervalMs: 1000 });
  await waitFor('the uncordon', async () => !(await isCordoned(lab, 'w1')), { timeoutMs: 300_000 });
  expect(await w1.run(`systemctl is-active ${SLICE}`)).toBe('active');
  const outcome = await upgrade;
  expectStatus(outcome, 0);
  expect(outcome.stdout).toContain('kubepods-slice-missing');

  await expectKubernetes(PATCH);
  // The two versions have the same rke-tools.
  expect((await idsOn(w1))['nginx-proxy']).toBe(before['nginx-proxy']);
});

it('will not upgrade what Rancher provisioned, but repairs it, with a restart of Docker if need be', async () => {
  const { belay, lab } = scenario;
  const w1 = lab.node('w1');
  const name = 'cattle-node-agent';
  await lab.kubectl('create', 'namespace', 'cattle-system');
  const spec = podsOf(name, { image: lab.pauseImage, resources: { requests: { cpu: '1m' } } }, EVERYWHERE);
  await lab.apply({
    apiVersion: 'apps/v1',
    kind: 'DaemonSet',
    metadata: { name, namespace: 'cattle-system' },
    spec,
  });
  await lab.kubectl('rollout', 'status', '--namespace=cattle-system', `daemonset/${name}`);
  expect((await belay.plan(...to(PATCH, 2))).blockers.map(({ id }) => id)).toEqual(['rancher-provisioned']);

  // Until Docker restarts, the slice is lost again as soon as it is back.
  const lose = `systemctl mask --runtime ${SLICE}; systemctl stop ${SLICE}`;
  await w1.run(`systemd-run --collect --unit lose --property BindsTo=docker.service \
    --property 'ExecStopPost=systemctl unmask --runtime ${SLICE}' sh -c 'while :; do ${lose}; sleep 2; done'`);
  const access = [
    '--kubeconfig',
    lab.kubeconfig,
    '--ssh-user',
    'nosudo',
    '--ssh-key',
    lab.sshKey,
    '--known-hosts',
    lab.knownHosts,
  ];
  const fixed = await belay.run('doctor', ...access, '--fix', '--yes');
  expectStatus(fixed, 0);
  expect(fixed.stdout.replace(/\s+/g, ' ')).toContain(
    'restart the kubelet, then restart the runtime and its containers',
  );
  expect((await belay.doctor()).found).toEqual([]);
  await lab.kubectl('delete', '--namespace=cattle-system', `daemonset/${name}`, '--cascade=foreground');
});

it('moves to a version that differs only in rke-tools, and takes Docker up with it', async () => {
  const { belay, lab } = scenario;
  await writeClusterYml(lab.nodes, { ignore_docker_version: true });
  expectStatus(await belay.upgrade(...to(PATCH, 2), ...(await dockerRelease(DOCKER.packaged))), 0);
  await expectDocker(lab, DOCKER.packaged);
  for (const node of lab.nodes) {
    expect(await node.run('docker exec kubelet cat /opt/rke-tools/version')).toBe('v0.1.92');
  }
  await expectNoMark(lab);
});

it.runIf(criDockerd())('rewires the kubelet from dockershim to cri-dockerd for 1.24', async () => {
  const { belay, lab } = scenario;
  expectStatus(await belay.upgrade(...to(WITH_CRI_DOCKERD, 2)), 0);
  await expectKubernetes(WITH_CRI_DOCKERD);
  for (const node of lab.nodes) expect(await node.run('pgrep --count cri-dockerd')).toBe('1');
});

it('has left cluster.rkestate alone, and kept it out of every history', async () => {
  expect(statSync(RKE_STATE).mtimeMs).toBe(stateWrittenAt);
  expect(readFileSync(RKE_STATE, 'utf8')).toContain(RKE_STATE_SECRET);
  const histories = await scenario.belay.histories();
  const decoded = histories
    .join()
    .replace(/"data": ?"([^"]+)"/g, (_, data) => Buffer.from(data, 'base64').toString());
  expect(decoded).toContain('rancher1-1');
  expect(decoded).not.toContain(RKE_STATE_SECRET);
  expect(decoded).not.toMatch(new RegExp(`PRIVATE KEY|RKE_KUBELET_DOCKER_CONFIG|${REGISTRY_LOGIN}`));
});
