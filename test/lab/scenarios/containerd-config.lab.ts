// containerd 2 as sites configure it: cp1 as Kubespray did, and w1 as Flatcar does. Both import a file.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { beforeAll, expect, it } from 'vitest';
import { CONTAINERD, CRUN, releaseFiles } from '../lab.ts';
import { CONTAINERD_CONFIG } from '../runtime/containerd.ts';
import { expectStatus } from './support/checks.ts';
import { ociRuntimesOn } from './support/runtimes.ts';
import { useCluster } from './support/scenario.ts';

const scenario = useCluster('containerd-config', {
  workers: 1,
  targets: [],
  runtime: { name: 'containerd', version: CONTAINERD.v2 },
});

const IMPORTED = { cp1: '/etc/containerd/extra.toml', w1: '/usr/share/containerd/extra.toml' };

function toCrun() {
  const sha256 = createHash('sha256')
    .update(readFileSync(releaseFiles.crun(CRUN)))
    .digest('hex');
  return ['--oci-runtime', `crun@${CRUN}`, '--oci-sha256', sha256];
}

beforeAll(async () => {
  const { lab } = scenario;
  for (const node of lab.nodes) {
    await node.write({
      '/etc/containerd/extra.toml': ['version = 2', '[metrics]', 'address = "127.0.0.1:1338"'],
    });
    await node.run(
      `sed -i '1a imports = ["extra.toml"]' ${CONTAINERD_CONFIG}; echo 'binaryName = "/usr/local/bin/runc"' >>${CONTAINERD_CONFIG}`,
    );
  }
  await lab.node('w1').write({
    '/etc/systemd/system/containerd.service.d/10-flatcar.conf': [
      '[Service]',
      'Environment=CONTAINERD_CONFIG=/usr/share/containerd/config.toml',
      'ExecStart=',
      'ExecStart=/usr/local/bin/containerd --config ${CONTAINERD_CONFIG}',
    ],
  });
  await lab
    .node('w1')
    .run(
      'mkdir -p /usr/share/containerd; mv /etc/containerd/*.toml /usr/share/containerd; mount --bind -o ro /usr /usr',
    );
  await Promise.all(
    lab.nodes.map((node) => node.run('systemctl daemon-reload; systemctl restart containerd')),
  );
});

it('the plan warns that a copy will hide the read-only file', async () => {
  const { blockers, findings } = await scenario.belay.plan(...toCrun());
  expect(blockers).toEqual([]);
  expect(findings.filter(({ id }) => id === 'runtime-hides-image')).toMatchObject([
    { node: 'w1', message: expect.stringContaining('/usr/share/containerd/config.toml') },
  ]);
});

it('every shim runs crun afterwards, and the imports still hold', async () => {
  const { belay, lab } = scenario;
  expectStatus(await belay.upgrade(...toCrun()), 0);

  const { id } = await belay.status();
  const [cp1, w1] = [lab.node('cp1'), lab.node('w1')];
  expect.soft(await ociRuntimesOn(cp1)).toEqual(['/usr/local/bin/crun']);
  expect.soft(await ociRuntimesOn(w1)).toEqual(['/opt/bin/crun']);
  expect
    .soft(await cp1.run(`grep -i binaryname ${CONTAINERD_CONFIG}`))
    .toBe('BinaryName = "/usr/local/bin/crun"');
  for (const node of [cp1, w1]) {
    expect.soft(await node.run('curl --silent http://127.0.0.1:1338/v1/metrics')).toContain('containerd_');
    expect
      .soft(await node.run(`find /var/lib/belay/snapshots/${id}/node/files -name extra.toml`))
      .toBe(`/var/lib/belay/snapshots/${id}/node/files${IMPORTED[node.name]}`);
  }
});

it('doctor names an imported file that has changed', async () => {
  const { belay, lab } = scenario;
  await lab.node('cp1').run(`echo '# edited' >>${IMPORTED.cp1}`);
  const { found, stdout } = await belay.doctor();
  expect(found).toEqual(['cp1 runtime-not-restarted']);
  expect(stdout).toContain(IMPORTED.cp1);
});
