// containerd as a package of apt, dnf and zypper, under the real systemd.
import { beforeAll, expect, it } from 'vitest';
import { withExtras } from '../cache/extras.ts';
import { publishContainerdPackages } from '../cache/repositories.ts';
import { gatherSupplies } from '../cache/supplies.ts';
import { CONTAINERD, type LabNode } from '../lab.ts';
import { installWith } from '../packages.ts';
import { ANY_JUMP } from '../runtime/choice.ts';
import { CONTAINERD_CONFIG } from '../runtime/containerd.ts';
import { MIRROR_URL } from '../shape.ts';
import { startCniAgent } from '../workloads/daemon-sets.ts';
import { expectNoMark, expectStatus, runningVersion } from './support/checks.ts';
import { useCluster } from './support/scenario.ts';

const REPOSITORY = `${MIRROR_URL}/containerd.example`;
const MANAGERS = { w1: 'apt', w2: 'dnf', w3: 'zypper' } as const;
const toVersion2 = ['--runtime-version', CONTAINERD.v2, ...ANY_JUMP];

const scenario = useCluster('packaged-runtime', {
  workers: 3,
  targets: [],
  packages: {},
  runtimeReleases: true,
  addons: false,
});

beforeAll(async () => {
  const { lab } = scenario;
  await publishContainerdPackages(await withExtras((await gatherSupplies([])).debian));
  const install = (name, packages) =>
    installWith(MANAGERS[name], 'containerd', REPOSITORY, `${REPOSITORY}/Release.key`, packages);
  const asRpm = (name, packages) => `
    cp ${CONTAINERD_CONFIG} /root; systemctl stop containerd; dpkg --purge containerd
    ${install(name, packages)}
    cp /root/config.toml ${CONTAINERD_CONFIG}; systemctl enable containerd; systemctl restart containerd kubelet`;
  await Promise.all([
    lab.node('w1').run(`: >/etc/apt/sources.list\n${install('w1', 'containerd')}`),
    lab.node('w2').run(asRpm('w2', `containerd.io-${CONTAINERD.v1_7}`)),
    lab.node('w3').run(asRpm('w3', `containerd.io-${CONTAINERD.v1_7}`)),
  ]);
  await lab.waitUntilReady();
  await startCniAgent(lab);
});

/** As the process, the package manager and a pod see it. */
async function stateOf(node: LabNode) {
  const manager = MANAGERS[node.name];
  const program = await node.run('readlink /proc/$(pgrep --oldest --exact containerd)/exe');
  const version =
    manager === 'apt' ? "dpkg-query -W -f '${Version}' containerd" : "rpm -q --qf '%{VERSION}' containerd.io";
  const pins = {
    apt: 'apt-mark showhold',
    dnf: 'dnf -q --disablerepo=* versionlock list',
    zypper: 'grep name: /etc/zypp/locks',
  };
  return {
    running: await runningVersion(node, 'containerd'),
    program,
    installed: /^[\d.]+/.exec(await node.run(version))?.[0],
    altered: await node.run(
      `${manager === 'apt' ? 'dpkg --verify containerd' : 'rpm --verify containerd.io'} | grep /bin/ || true`,
    ),
    isPinned: (await node.run(pins[manager])).includes('containerd'),
    config: await node.run(`cat ${CONTAINERD_CONFIG}`),
    ours: await node.run(
      "find /etc/systemd/system /run/systemd/system /usr/local/bin -type f -path '*containerd*' ! -path '*/.belay-staged/*' -printf '%f\\n' | sort",
    ),
    openFiles: await node.run("grep 'open files' /proc/$(pgrep --newest --exact pause)/limits"),
  };
}

function startsOn(node: LabNode) {
  return node.run("journalctl --unit containerd | grep -c 'starting containerd'").then(Number);
}

/** The runtime is started once, and pods keep their limit of open files. */
async function upgradeAndRollBack(name: string) {
  const { lab, belay } = scenario;
  const node = lab.node(name);
  const [before, starts] = [await stateOf(node), await startsOn(node)];
  expect(before.openFiles).not.toMatch(/ 1024 /);
  const approval = belay.settings({ approval: { uncordon: 'all' } });
  expectStatus(await belay.upgrade(...toVersion2, '--limit', name, ...approval, '--detach'), 0);
  try {
    const { nodes } = await belay.until(
      'its proof',
      ({ state, nodes }) => state === 'halted' || nodes[0]?.step?.name === 'approval',
    );
    expect(nodes[0]?.failure ?? undefined).toBeUndefined();
    expect(await stateOf(node)).toEqual({
      ...before,
      running: CONTAINERD.v2,
      installed: CONTAINERD.v2,
      ours: '00-belay-open-files.conf',
    });
    expect(await startsOn(node)).toBe(starts + 1);

    await belay.succeed('rollback', name);
    await belay.until('the halt', ({ state }) => state === 'halted');
    expect(await belay.statesOfNodes()).toEqual({ [name]: 'rolled-back' });
    expect(await stateOf(node)).toEqual(before);
    expect(await startsOn(node)).toBe(starts + 2);
  } finally {
    await belay.run('abort', '--watch');
  }
}

it('apt upgrades it, and goes back to a release that no repository has', () => upgradeAndRollBack('w1'));

it('dnf upgrades it, and goes back', () => upgradeAndRollBack('w2'));

it('shadows it only when asked, warns of that, and takes it back to its package', async () => {
  const { lab, belay } = scenario;
  const w1 = lab.node('w1');
  const before = await stateOf(w1);
  const flags = [...toVersion2, '--limit', 'w1', '--runtime-source'];
  const shadowing = await belay.upgrade(...flags, 'archive');
  expectStatus(shadowing, 0);
  expect(shadowing.stdout).toMatch(/warning +w1: containerd will run from plain files/);
  expect(await stateOf(w1)).toMatchObject({
    program: '/usr/local/bin/containerd',
    installed: CONTAINERD.v1_7,
  });

  expectStatus(await belay.upgrade(...flags, 'package'), 0);
  expect(await stateOf(w1)).toEqual({
    ...before,
    running: CONTAINERD.v2,
    installed: CONTAINERD.v2,
    ours: '00-belay-open-files.conf',
  });
  await expectNoMark(lab);
});

it('keeps the limit of open files through a restart onto a unit that was changed earlier', async () => {
  const { lab, belay } = scenario;
  const w2 = lab.node('w2');
  const { openFiles } = await stateOf(w2);
  await w2.run(`
    sed -i /^LimitNOFILE/d /usr/lib/systemd/system/containerd.service; systemctl daemon-reload
    cp -p /usr/bin/containerd /usr/bin/next; mv /usr/bin/next /usr/bin/containerd`);
  expectStatus(await belay.fix(), 0);
  expect(await w2.run('systemctl show --value --property LimitNOFILESoft containerd')).toBe(
    /\d+/.exec(openFiles)?.[0],
  );
});

it('zypper upgrades it, and goes back', () => upgradeAndRollBack('w3'));

it('blocks where no repository has the version, and names the way round', async () => {
  const { blockers } = await scenario.belay.plan('--runtime-version', '2.1.99', ...ANY_JUMP, '--limit', 'w1');
  expect(blockers).toMatchObject([
    {
      id: 'staging-fails',
      seen: [expect.stringContaining(`has containerd 2.1.99; it has ${CONTAINERD.v2}`)],
      remedy: expect.stringContaining('--runtime-source archive'),
    },
  ]);
  await expectNoMark(scenario.lab);
});
