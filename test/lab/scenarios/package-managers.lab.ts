// The real apt, dnf 4, dnf 5 and zypper under belay's driver, with no cluster. Only systemd is left out.
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import {
  packages,
  readPackageFacts,
  stageRuntimePackages,
} from '../../../src/drivers/host/installers/packages.ts';
import { Remote } from '../../../src/drivers/host/remote.ts';
import { withDnf5, withExtras } from '../cache/extras.ts';
import { repositoriesOf } from '../cache/repositories.ts';
import { gatherSupplies } from '../cache/supplies.ts';
import { installWith, SOURCES, type Manager } from '../packages.ts';
import { openSandbox, SERVED } from '../sandbox.ts';

const WITHOUT_SYSTEMD = `
  SUPERVISOR=systemd
  has_systemd() { true; }; runtime_kind() { echo cri-o; }
  unit_program() { if [ -f /usr/local/bin/$1 ]; then echo /usr/local/bin/$1; else echo /usr/bin/$1; fi; }
  unit_hold() { echo "$1" >>/var/log/holds; }
  systemctl() { :; }; unit_pid() { :; }; pods_open_files() { :; }
  unit_property() { [ "$1 $2" != 'crio FragmentPath' ] || echo /usr/lib/systemd/system/crio.service; }
  stop_kubelet() { :; }; stop_runtime() { :; }; start_runtime() { :; }`;

const SNAPSHOT = '/var/lib/belay/snapshots/up/node';
const KEYRING = '/etc/apt/keyrings/kubernetes.asc';
const DROP_IN = '/etc/systemd/system/crio.service.d/zz-belay-release.conf';
const UNIT = '/usr/lib/systemd/system/crio.service';
const CRIO = { name: 'cri-o', from: '1.33.4', to: '1.34.3', installs: true };

const trees = {};
beforeAll(async () => {
  const { debian } = await gatherSupplies([]);
  trees.extras = await withExtras(debian);
  trees.dnf5 = await withDnf5(debian);
  trees.served = await repositoriesOf(trees.extras, 'small-packages');
});

/** Has Kubernetes 1.33.4 and CRI-O from packages, all pinned. */
async function nodeWith(kind: Manager | 'dnf5') {
  const manager = kind === 'dnf5' ? 'dnf' : kind;
  const box = await openSandbox(kind === 'dnf5' ? trees.dnf5 : trees.extras, trees.served);
  onTestFinished(() => box.close());
  await box.run(`: >/etc/apt/sources.list; mkdir -p /var/lib/belay/run/jobs/up ${SNAPSHOT}`);
  const key = `${SERVED}/Release.key`;
  await box.run(installWith(manager, 'kubernetes', `${SERVED}/core:/stable:/v1.33`, key, 'kubelet kubeadm'));
  await box.run(installWith(manager, 'cri-o', `${SERVED}/isv:/cri-o:/stable:/v1.33`, key, 'cri-o'));
  const run = async (argv, { stdin }) => {
    const { status, ...output } = await box.attempt(argv, `${stdin}\n${WITHOUT_SYSTEMD}`);
    return { exitCode: status, ...output };
  };
  const remote = new Remote({ run }, new AbortController().signal);
  const query = manager === 'apt' ? "dpkg-query -W -f '${Version}\\n'" : "rpm -q --qf '%{VERSION}\\n'";
  const pins = {
    apt: 'apt-mark showhold',
    dnf: `${kind} -q --disablerepo=* versionlock list`,
    zypper: 'cat /etc/zypp/locks',
  };
  return {
    manager,
    remote,
    run: box.run,
    stage: (version) => packages(remote).stage(version),
    versions: async (names) =>
      (await box.run(`for name in ${names}; do ${query} $name; done | cut -d - -f 1`)).split('\n'),
    minors: () =>
      box.run(
        `grep -ho 'v1\\.[0-9]*' ${SOURCES[manager]('kubernetes')} ${SOURCES[manager]('cri-o')} | xargs`,
      ),
    pins: async () => (await box.run(`${pins[manager]} | grep -v '^#' | sort`)).trim(),
    async install() {
      await remote.call(['keep_packages', SNAPSHOT]);
      await remote.call(['install_staged_packages']);
    },
    rollBack: () => remote.call(['install_packages_of', SNAPSHOT]),
    async stageRuntime() {
      await stageRuntimePackages(remote, 'up', { ...CRIO, packages: { manager, names: ['cri-o'] } });
      const { stdout } = await remote.call(['open_packaged_release', 'up']);
      await box.run('touch /var/lib/belay/run/jobs/up/runtime/files');
      return stdout;
    },
    swap: (files) => remote.call(['swap_runtime', 'up', files, 'keep', '1']),
  };
}

describe.each(['apt', 'dnf', 'dnf5', 'zypper'])('%s', (kind) => {
  it('upgrades Kubernetes with what it needs, keeps the pins, and goes back with no repository', async () => {
    const node = await nodeWith(kind);
    const pins = await node.pins();
    await node.stage('1.34.3');
    expect(await node.run('/usr/bin/.belay-staged/kubeadm; kubeadm; cat /var/log/kubelet-script')).toBe(
      'kubeadm v1.34.3\nkubeadm v1.33.4\n1.33.4',
    );
    expect(await node.minors()).toBe('v1.33 v1.33');

    await node.run('umount /srv');
    await node.install();
    expect(await node.versions('kubelet kubeadm cri-tools cri-o')).toEqual([
      '1.34.3',
      '1.34.3',
      '1.34.3',
      '1.33.4',
    ]);
    expect(await node.minors()).toBe('v1.34 v1.33');
    expect(await node.pins()).toBe(
      pins.replace(/(?<!cri-o-0:)1\.33\.4/g, '1.34.3').replace(...unmovedLock(kind)),
    );
    expect(await node.run('cat /var/log/holds')).toBe('kubelet');

    await node.rollBack();
    expect(await node.versions('kubelet kubeadm cri-tools')).toEqual(['1.33.4', '1.33.4', '1.33.4']);
    expect([await node.minors(), await node.pins()]).toEqual(['v1.33 v1.33', pins]);
  });

  it('takes a shadowed CRI-O back to its package, with its configuration as it was, and undoes that', async () => {
    const node = await nodeWith(kind);
    await node.run(`
      echo '# edited' | tee -a /etc/crio/crio.conf.d/10-crio.conf ${UNIT}; rm /etc/cni/net.d/10-crio-bridge.conflist
      mkdir -p $(dirname ${DROP_IN}); printf '[Service]\\nExecStart=\\nExecStart=/usr/local/bin/crio\\n' >${DROP_IN}
      for name in crio pinns runc; do install /usr/bin/true /usr/local/bin/$name; done`);
    const owner = { manager: node.manager, names: ['cri-o'], haveOci: true };
    expect(await readPackageFacts(node.remote)).toEqual({
      runtimePackages: { ...owner, isShadowed: true, editedUnit: UNIT },
    });
    const config = () => node.run('grep -r . /etc/crio; find /etc/cni -name "*.conflist"');
    const [before, pins] = [await config(), await node.pins()];

    expect(await node.stageRuntime()).toContain(
      'file=/usr/local/bin/.belay-staged/release.unpacked/usr/libexec/crio/runc',
    );
    await node.swap('target');
    expect(await node.run('crio; ls /usr/local/bin; cat /etc/crictl.yaml /var/log/holds')).toBe(
      'crio v1.34.3\nrunc\n# 1.34.3\ncrio',
    );
    expect(await readPackageFacts(node.remote)).toEqual({ runtimePackages: { ...owner, isShadowed: false } });
    expect([await config(), await node.minors()]).toEqual([before, 'v1.33 v1.34']);

    await node.swap('snapshot');
    expect(await node.run(`cat ${UNIT}`)).toBe('# 1.33.4\n# edited');
    expect(await node.run(`crio; ls /usr/local/bin ${DROP_IN} | xargs`)).toBe(
      `crio v1.33.4\n${DROP_IN} /usr/local/bin: crio pinns runc`,
    );
    expect([await config(), await node.minors(), await node.pins()]).toEqual([before, 'v1.33 v1.33', pins]);
  });

  it('names a version that no repository has, and refuses an rpm that is not signed', async () => {
    const node = await nodeWith(kind);
    const refusal = (version) =>
      node.stage(version).catch(({ kind, details }) => `${kind}: ${details.seen.join()}`);
    expect(await refusal('1.34.1')).toMatch(/^blocked: .*kube(adm|let) 1\.34\.1/);
    if (kind === 'apt') return;
    expect(await refusal('1.35.0')).toMatch(/^blocked: .*(GPG|sign)/i);
    expect(await node.run('find /usr/bin -path "*belay*"')).toBe('');
  });
});

/** dnf 5 lists a lock's version on a line of its own, and CRI-O's stays. */
function unmovedLock(kind) {
  return kind === 'dnf5' ? ['evr = 1.34.3', 'evr = 1.33.4'] : ['', ''];
}

describe.each(['dnf', 'dnf5', 'zypper'])('a rehearsal with %s', (kind) => {
  it('leaves no key and no cache behind', async () => {
    const node = await nodeWith(kind);
    if (kind !== 'zypper') await node.run('rpm --erase --allmatches gpg-pubkey');
    const traces = () => node.run('rpm -qa | sort; find /var/cache /etc -type f -printf "%p %T@\\n" | sort');
    const before = await traces();
    await node.run('mkdir /var/lib/scratch');
    await packages(node.remote.within(['in_scratch', '/var/lib/scratch'])).stage('1.34.3');
    expect(await node.run('/var/lib/scratch/staged/kubelet')).toBe('kubelet v1.34.3');
    expect(await traces()).toBe(before);
  });
});

describe("apt's signing key", () => {
  it('is renewed for staging, installed with the packages, and put back by a rollback', async () => {
    const node = await nodeWith('apt');
    await node.run(`cp /srv/expired.key ${KEYRING}`);
    expect((await readPackageFacts(node.remote)).expiringKeyrings).toEqual([
      { path: KEYRING, expiresAtMs: expect.closeTo(Date.parse('2024-12-31'), -6) },
    ]);
    await node.stage('1.34.3');
    await node.run(`cmp /srv/expired.key ${KEYRING}`);
    await node.install();
    await node.run('apt-get update --error-on=any');
    expect((await readPackageFacts(node.remote)).expiringKeyrings).toBeUndefined();
    await node.run(
      'cp /srv/core:/stable:/v1.34/deb/InRelease /tmp; gpg --dearmor <' +
        KEYRING +
        ' >/tmp/ring; gpg --no-default-keyring --keyring /tmp/ring --status-fd 1 --verify /tmp/InRelease | grep GOODSIG',
    );
    await node.rollBack();
    await node.run(`cmp /srv/expired.key ${KEYRING}`);
  });

  it('is not replaced by another key, and its expiry is given as the cause', async () => {
    const node = await nodeWith('apt');
    await node.run(`cp /srv/expired.key ${KEYRING}`);
    const { details } = await node.stage('1.35.0').catch((error) => error);
    expect(details.id, details.seen.join('\n')).toBe('repository-key-expired');
    expect(details.seen.at(-1)).toContain('apt refuses the signature of a repository');
  });
});

it('loses no edit that was made between a failed install and its retry', async () => {
  const node = await nodeWith('apt');
  await node.stageRuntime();
  await node.run("echo 'DPkg::Pre-Invoke { false; };' >/etc/apt/apt.conf.d/broken");
  await expect(node.swap('target')).rejects.toThrow('swap runtime failed');
  await node.run(`
    rm /etc/apt/apt.conf.d/broken
    echo '# meanwhile' | tee /etc/crio/crio.conf.d/10-crio.conf /etc/crio/crio.conf.d/20-ours.conf`);
  await node.swap('target');
  await node.swap('snapshot');
  const copies = await node.run(
    `grep -rl meanwhile ${SNAPSHOT}/../displaced | grep -o '[^/]*$' | cut -d . -f 1 | sort`,
  );
  expect(copies).toBe('10-crio\n20-ours');
});

it('apt goes back to a release that no repository has, and still takes an edited file for edited', async () => {
  const node = await nodeWith('apt');
  await node.run(`
    echo KUBELET_EXTRA_ARGS=ours >>/etc/default/kubelet; apt-get clean
    mount -t tmpfs tmpfs /srv/core:/stable:/v1.33`);
  await node.stage('1.34.3');
  await node.install();
  await node.rollBack();
  expect(await node.versions('kubelet kubeadm cri-tools')).toEqual(['1.33.4', '1.33.4', '1.33.4']);
  expect(
    await node.run(
      'kubelet; tail -n 1 /var/log/kubelet-script /etc/default/kubelet -q; dpkg --verify kubelet kubeadm',
    ),
  ).toBe('kubelet v1.33.4\n1.33.4\nKUBELET_EXTRA_ARGS=ours\n??5?????? c /etc/default/kubelet');
});
