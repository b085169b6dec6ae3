// The Dockerfile and docker-compose.yml on Debian's Docker. ../compose/stand-ins.ts says which images are not the real ones.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { PATIENT, PROJECT, startComposeHost } from '../compose/host.ts';
import { type LabNode, waitFor } from '../lab.ts';
import { MIRROR_URL } from '../shape.ts';
import { expectNoMark, expectStatus, expectVersionEverywhere } from './support/checks.ts';
import { FROM, TO, useCluster } from './support/scenario.ts';

const UP = 'up --detach --wait worker ui';

const scenario = useCluster('compose', { workers: 0 });
let host: LabNode;

const compose = (words: string) => host.run(`cd ${PROJECT}; docker compose ${words}`, PATIENT);

/** The published ports are on the host's loopback, so an operator elsewhere forwards them. */
async function forwardPorts() {
  const { lab, belay } = scenario;
  const login = ['-F', 'none', '-i', lab.sshKey, '-o', `UserKnownHostsFile=${lab.knownHosts}`];
  const ports = [7233, 8233].flatMap((port) => ['-L', `127.0.0.1:${port}:127.0.0.1:${port}`]);
  const ssh = lab.spawn('ssh', ['-N', ...login, ...ports, `nosudo@${host.address}`], { stdio: 'ignore' });
  onTestFinished(() => void ssh.kill());
  await waitFor('the proxy to answer', () => belay.succeed('list'));
  return ssh;
}

it('builds the image, and every service becomes healthy', async () => {
  host = await startComposeHost(FROM);
  await compose(`${UP} --build`);
  const states = await compose("ps --all --format '{{.Service}} {{.State}} {{.Health}}{{.ExitCode}}'");
  expect(states.split('\n').sort()).toEqual([
    ...['namespace exited 0', 'network running 0', 'postgres running healthy0', 'proxy running healthy0'],
    ...['schema exited 0', 'temporal running healthy0', 'ui running healthy0', 'worker running healthy0'],
  ]);
  expect(await compose('exec -T worker sh -c "id -un; command -v ssh"')).toBe('node\n/usr/bin/ssh');
});

it("lets an account of the host reach only the proxy's ports", async () => {
  const format = '{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}';
  const address = await host.run(`docker inspect --format '${format}' belay-network-1`);
  const open = await host.run(
    `for port in 5432 7233 7443 8080 8233; do if (: </dev/tcp/${address}/$port); then echo $port; fi; done`,
  );
  expect(open.split('\n')).toEqual(['7443', '8233']);
  const page = "curl --silent --output /dev/null --write-out '%{http_code}' 127.0.0.1:8233";
  expect(await host.run(page)).toBe('401');
});

it("upgrades the cluster from the worker's container, through a reset of the host", async () => {
  const { lab, belay } = scenario;
  const login = join(belay.home, 'login.toml');
  writeFileSync(login, await compose('exec -T proxy cat /secrets/login.toml'), { mode: 0o600 });
  belay.variables = { TEMPORAL_CONFIG_FILE: login, BELAY_TEMPORAL_UI: 'http://127.0.0.1:8233' };
  const ssh = await forwardPorts();

  const mirror = ['--mirror', MIRROR_URL, '--checksums', lab.mirror];
  expectStatus(await belay.upgrade('--to', TO, ...mirror, '--detach'), 0);
  const kubeadm = () => lab.node('cp1').run("pgrep --full '[k]ubeadm upgrade apply'");
  await waitFor('kubeadm to run', kubeadm, { timeoutMs: 6 * 60_000, intervalMs: 2000 });
  ssh.kill();
  await host.reboot({ hard: true });
  await compose(UP);
  await forwardPorts();

  expectStatus(await belay.run('watch'), 0);
  await expectVersionEverywhere(lab, TO);
  await expectNoMark(lab);
  expect(await compose('exec -T worker find /var/lib/belay -name "*.db"')).toMatch(/\.db$/);
});
