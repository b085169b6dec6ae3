import { expect, it } from 'vitest';
import { type LabNode, waitFor } from '../lab.ts';
import { SOURCES } from '../packages.ts';
import {
  expectNoMark,
  expectStatus,
  expectVersionEverywhere,
  isCordoned,
  runningVersion,
} from './support/checks.ts';
import { FROM, TO, useCluster } from './support/scenario.ts';

const NAMES = 'cri-tools kubeadm kubectl kubelet';

const UNIT = '/usr/lib/systemd/system/kubelet.service';

const scenario = useCluster('packages', { packages: { cp1: 'apt', w1: 'apt', w2: 'dnf' } });

/** As the package manager itself sees it. */
async function expectPackages(node: LabNode, version: string) {
  const isDnf = scenario.lab.shape.packages?.[node.name] === 'dnf';
  const [versions, pins, source, altered] = await Promise.all([
    node.run(
      isDnf
        ? `rpm -q --qf '%{VERSION}\\n' ${NAMES}`
        : `dpkg-query -W -f '\${Version}\\n' ${NAMES} | cut -d - -f 1`,
    ),
    node.run(isDnf ? 'dnf -q --disablerepo=* versionlock list | sort' : 'apt-mark showhold'),
    node.run(`cat ${SOURCES[isDnf ? 'dnf' : 'apt']('kubernetes')}`),
    node.run(`${isDnf ? 'rpm' : 'dpkg'} --verify ${NAMES} | grep -v /etc/default/kubelet || true`),
  ]);
  const locks = ['kubeadm', 'kubectl', 'kubelet'].map((name) => `${name}-0:${version}-150500.1.1.*`);
  expect({ versions: versions.split('\n'), pins: pins.split('\n'), altered }).toEqual({
    versions: Array(4).fill(version),
    pins: isDnf ? locks : ['kubeadm', 'kubectl', 'kubelet'],
    altered: '',
  });
  expect(source).toContain(`/v${version.slice(0, 4)}/`);
  expect(await runningVersion(node, 'kubelet')).toBe(version);
  await node.run(`grep -q node-ip=${node.address} /etc/default/kubelet`);
}

it('blocks where no repository has the version, and if told to go on, halts with no node changed', async () => {
  const { lab, belay } = scenario;
  const { blockers } = await belay.plan('--to', '1.34.1');
  expect(blockers.map(({ id, node }) => `${node} ${id}`).sort()).toEqual([
    'cp1 staging-fails',
    'w2 staging-fails',
  ]);
  await expectNoMark(lab);
  expectStatus(await belay.upgrade('--to', '1.34.1', '--ignore', 'staging-fails'), 4);
  const { nodes } = await belay.status();
  expect(nodes.map(({ failure }) => failure?.seen.join())).toEqual(
    Array(3).fill(expect.stringContaining('1.34.1')),
  );
  await belay.succeed('abort');
  for (const node of lab.nodes) await expectPackages(node, FROM);
});

it("waits for dpkg's lock with the node in service, and names its holder", async () => {
  const { lab, belay } = scenario;
  const hold =
    "import fcntl, time; f = open('/var/lib/dpkg/lock-frontend', 'w'); fcntl.lockf(f, fcntl.LOCK_EX); time.sleep(900)";
  await lab.node('w1').run(`systemd-run --unit holder python3 -c "${hold}"`);
  await lab
    .node('w2')
    .run(
      'echo \'KUBELET_EXTRA_ARGS="--node-ip=10.77.0.22 --register-schedulable=true"\' >/etc/default/kubelet',
    );

  const onWorkers = (script: string) => Promise.all(['w1', 'w2'].map((name) => lab.node(name).run(script)));
  const traces = () =>
    onWorkers(
      'rpm -qa gpg-pubkey || true; find /var/cache/dnf /var/lib/apt/lists -printf "%p %T@\\n" || true',
    );
  await onWorkers(`cp -p ${UNIT} /root/unit; echo '# edited' >>${UNIT}`);
  const before = await traces();
  const { findings } = await belay.plan('--to', TO);
  expect(await traces()).toEqual(before);
  await onWorkers(`cp -p /root/unit ${UNIT}`);
  expect(findings.map(({ id, node }) => `${node} ${id}`)).toEqual(
    expect.arrayContaining([
      'w2 flag-removed',
      'w1 package-manager-locked',
      'w1 hand-edit-lost',
      'w2 hand-edit-lost',
    ]),
  );
  expectStatus(await belay.upgrade('--to', TO, '--ignore', 'flag-removed', '--detach'), 0);
  await belay.until(
    'the wait',
    ({ nodes }) => /python3 \(process \d+\) holds/.test(nodes[1]?.step?.note ?? ''),
    9 * 60_000,
  );
  expect(await isCordoned(lab, 'w1')).toBe(false);
});

it('checks a node again at its turn, and halts for what has come up since the plan', async () => {
  const { lab, belay } = scenario;
  const w1 = lab.node('w1');
  await w1.run(
    "sed -i.before 's/--node-ip/--feature-gates=LongGone=true &/' /etc/default/kubelet; systemctl stop holder",
  );
  expectStatus(await belay.run('watch'), 4);
  expect((await belay.status()).nodes[1]?.failure?.message).toContain('rejects the feature gate LongGone');
  expect(await isCordoned(lab, 'w1')).toBe(false);
  await w1.run('mv /etc/default/kubelet.before /etc/default/kubelet');
  await belay.succeed('retry', 'w1');
});

it('puts the old rpms back where the new kubelet does not start', async () => {
  const { lab, belay } = scenario;
  expectStatus(await belay.run('watch'), 4);
  expect(await belay.statesOfNodes()).toEqual({ cp1: 'done', w1: 'done', w2: 'rolled-back' });
  await expectPackages(lab.node('w1'), TO);
  await expectPackages(lab.node('w2'), FROM);
});

it('puts the old debs back with the repository out of reach', async () => {
  const { lab, belay } = scenario;
  const rule = 'OUTPUT --protocol tcp --dport 5000 --jump REJECT';
  await lab.node('w1').run(`iptables --insert ${rule}`);
  await belay.succeed('rollback', 'w1');
  await waitFor('the rollback', async () => (await belay.statesOfNodes()).w1 === 'rolled-back', {
    timeoutMs: 180_000,
    intervalMs: 2000,
  });
  await expectPackages(lab.node('w1'), FROM);
  await lab.node('w1').run(`iptables --delete ${rule}`);
});

it('ends with every package on the target, every pin kept, and no kubelet started by a package', async () => {
  const { lab, belay } = scenario;
  await lab.node('w2').run("sed -i 's/ --register-schedulable=true//' /etc/default/kubelet");
  await belay.succeed('retry', 'w1');
  expectStatus(await belay.run('retry', 'w2', '--watch'), 0);
  await expectVersionEverywhere(lab, TO);
  for (const node of lab.nodes) {
    await expectPackages(node, TO);
    expect(await node.run('sort -u /var/log/kubelet-after-package')).toMatch(/^(failed\n)?inactive$/);
  }
  await expectNoMark(lab);
});
