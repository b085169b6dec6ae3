// The real shell around a stand-in for kubeadm, which leaves the file of flags alone as 1.36 does.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { kubeadm } from '../../../../src/drivers/distributions/kubeadm/kubeadm.ts';
import { localNode } from '../../host/local-node.ts';

const SOCKET = 'unix:///var/run/crio/crio.sock';
const ENDPOINT = `--container-runtime-endpoint=${SOCKET}`;
const PAUSE = '--pod-infra-container-image=registry.k8s.io/pause:3.10';
const fileOf = (flags: string) => `KUBELET_KUBEADM_ARGS="${flags}"\n`;

/** The file that the new kubelet gets. `instance` is the endpoint that an earlier run of kubeadm has moved. */
async function afterKubeadm(version: string, before: string, instance?: string) {
  const { folder, remote } = await localNode(
    (at) => `KUBELET_FLAGS=${at}/k/flags KUBELET_CONFIG=${at}/k/config KUBELET_INSTANCE=${at}/k/instance
      in_service_mounts() { [ ! -f $KUBELET_INSTANCE ] || cat $KUBELET_INSTANCE >>$KUBELET_CONFIG; }; staged_path() { :; }`,
  );
  mkdirSync(`${folder}/k`);
  writeFileSync(`${folder}/k/flags`, before);
  writeFileSync(`${folder}/k/config`, 'kind: KubeletConfiguration\n');
  if (instance !== undefined)
    writeFileSync(`${folder}/k/instance`, `containerRuntimeEndpoint: "${instance}"\n`);

  const job = { upgradeId: 'up', round: 0, step: 'kubeadm', timeoutMs: 60_000 };
  const scope = { coreDns: true, kubeProxy: true };
  const run = { command: 'node', role: 'worker', version, scope, ignorePreflightErrors: [] };
  await expect
    .poll(() => kubeadm(remote).upgrade(job, run), { timeout: 50_000 })
    .toMatchObject({ state: 'succeeded' });
  expect(readFileSync(`${folder}/k/flags`, 'utf8'), "the running kubelet's").toBe(before);
  return readFileSync(`${folder}/belay/run/jobs/up/target${folder}/k/flags`, 'utf8');
}

it.each([
  ['1.36.3', `--node-ip=10.0.0.1 ${PAUSE} --v=2`, '--node-ip=10.0.0.1 --v=2'],
  ['1.36.3', `${PAUSE} ${PAUSE.replace('=', ' ')}`, ''],
  ['1.34.3', `${ENDPOINT} ${PAUSE}`, `${ENDPOINT} ${PAUSE}`],
  ['1.28.2', `--container-runtime=remote ${ENDPOINT}`, ENDPOINT],
])('gives the kubelet %s no flag that a skipped kubeadm takes out of %s', async (version, before, after) => {
  expect(await afterKubeadm(version, fileOf(before))).toBe(fileOf(after));
});

it.each([
  ['moves', SOCKET, '--v=2'],
  ['keeps', `${SOCKET}.old`, `--v=2 ${ENDPOINT}`],
  ['keeps', '', `--v=2 ${ENDPOINT}`],
])(
  "%s the runtime's endpoint on a second try, where the configuration has '%s'",
  async (_, instance, after) => {
    expect(await afterKubeadm('1.36.3', fileOf(`--v=2 ${ENDPOINT} ${PAUSE}`), instance)).toBe(fileOf(after));
  },
);
