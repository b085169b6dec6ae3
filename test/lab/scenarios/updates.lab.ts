// The system's updates, with the real apt, dnf 4 and dnf 5 under belay's driver, and no cluster.
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { Remote } from '../../../src/drivers/host/remote.ts';
import { systemUpdates } from '../../../src/drivers/host/updates/updates.ts';
import { withDnf5, withExtras } from '../cache/extras.ts';
import { repositoriesOf } from '../cache/repositories.ts';
import { gatherSupplies } from '../cache/supplies.ts';
import { SOURCES } from '../packages.ts';
import { openSandbox, SERVED } from '../sandbox.ts';
import { addRepositories, becomeOutdated, listInstalled } from '../updates.ts';
import { waitFor } from '../wait.ts';

const BEFORE = 'cri-tools 1,lab-held 1,lab-kernel 1,lab-monitor 1,lab-needy 1,lab-secure 1,lab-tool 1';
const AFTER =
  'cri-tools 1,lab-held 1,lab-helper 1,lab-kernel 3,lab-monitor 1,lab-needy 1,lab-secure 3,lab-tool 3';

const trees = {};
beforeAll(async () => {
  const { debian } = await gatherSupplies([]);
  trees.extras = await withExtras(debian);
  trees.dnf5 = await withDnf5(debian);
  trees.served = await repositoriesOf(trees.extras, 'updates');
});

async function outdatedNode(kind: 'apt' | 'dnf' | 'dnf5') {
  const manager = kind === 'dnf5' ? 'dnf' : kind;
  const box = await openSandbox(kind === 'dnf5' ? trees.dnf5 : trees.extras, trees.served);
  onTestFinished(() => box.close());
  await box.run(becomeOutdated(manager, SERVED));
  const run = async (argv, { stdin }) => {
    const { status, ...output } = await box.attempt(argv, `${stdin}\nunit_program() { :; }`);
    return { exitCode: status, ...output };
  };
  const remote = new Remote({ run }, new AbortController().signal);
  let plans = 0;
  return {
    manager,
    run: box.run,
    installed: () => box.run(listInstalled(manager)),
    available: (securityOnly = false) =>
      systemUpdates(remote.within(['in_scratch', `/var/lib/scratch-${plans++}`])).available(securityOnly),
    download: (updates) => systemUpdates(remote).download('up', updates),
    install: () => remote.call(['install_updates', 'up', manager]),
  };
}

const namesIn = ({ updates }) => updates.map(([name]) => name.replace('.x86_64', ''));

describe.each(['apt', 'dnf', 'dnf5'])('%s', (kind) => {
  it("installs with no repository, and keeps holds, Kubernetes, the runtime and the site's files", async () => {
    const node = await outdatedNode(kind);
    const available = await node.available();
    expect(available).toMatchObject({ manager: node.manager, unread: [], knowsSecurity: true });
    const needed = kind === 'apt' ? ['lab-helper'] : [];
    expect(namesIn(available)).toEqual([...needed, 'lab-kernel', 'lab-secure', 'lab-tool']);
    expect(available.keptBack).toEqual(kind === 'apt' ? ['lab-needy'] : []);
    await node.download(available);
    expect(await node.installed()).toBe(BEFORE);

    await node.run('umount /srv');
    await node.install();
    expect(await node.installed()).toBe(AFTER);
    expect(await node.run('cat /etc/lab-tool.conf /etc/replaceable.conf')).toBe('edited\nedited');
    if (kind === 'apt') expect(await node.run("apt-mark showauto 'lab-*'")).toBe('lab-helper\nlab-kernel');
    await node.install();
    expect(await node.installed()).toBe(AFTER);
  });

  it('installs only what the plan lists, here the security update', async () => {
    const node = await outdatedNode(kind);
    const available = await node.available(true);
    expect(namesIn(available)).toEqual(['lab-secure']);
    await node.download(available);
    await node.install();
    expect(await node.installed()).toBe(BEFORE.replace('secure 1', 'secure 3'));
    expect(namesIn(await node.available(true))).toEqual([]);
  });

  it('finishes an install that was killed in a package script', async () => {
    const node = await outdatedNode(kind);
    await node.download(await node.available());
    await node.run('touch /hold');
    const killed = node.install().catch((error) => error);
    await waitFor("the package's script", () => node.run('test -e /held && echo held'));
    // The sandbox has a process namespace of its own.
    await node.run("pkill -KILL -x 'dpkg|apt-get|dnf|dnf5'; rm /hold");
    expect(await killed).toBeInstanceOf(Error);
    expect(await node.installed()).not.toBe(AFTER);

    await node.run('sleep 1; rm /var/log/lab-tool-configured');
    await node.install();
    expect(await node.installed()).toBe(AFTER);
    await node.run('test -e /var/log/lab-tool-configured');
    expect(await node.run('cat /etc/lab-tool.conf /etc/replaceable.conf')).toBe('edited\nedited');
  });

  it('takes no package back that was updated further since the plan', async () => {
    const node = await outdatedNode(kind);
    await node.run(`rm ${SOURCES[node.manager]('updates')}`);
    const available = await node.available();
    await node.run(addRepositories(node.manager, SERVED, 'updates'));
    await node.download(available);
    await node.run(
      kind === 'apt'
        ? 'apt-get update; apt-get install lab-secure'
        : `${kind} upgrade --assumeyes lab-secure`,
    );
    await node.install();
    expect(await node.installed()).toBe(BEFORE.replace('secure 1', 'secure 3'));
  });

  it('says what it cannot know or get', async () => {
    const node = await outdatedNode(kind);
    const available = await node.available();
    await node.run(`rm ${SOURCES[node.manager]('updates')}`);
    await expect(node.download(available)).rejects.toMatchObject({ kind: 'blocked' });

    await node.run(`rm ${SOURCES[node.manager]('security')}`);
    expect(await node.available(true)).toMatchObject({ knowsSecurity: false });
    await node.run(addRepositories(node.manager, SERVED, 'gone'));
    expect((await node.available()).unread.join()).toContain('gone');
  });
});

describe('apt alone', () => {
  it('plans a package again whose script has failed', async () => {
    const node = await outdatedNode('apt');
    await node.download(await node.available());
    await node.run('touch /fail');
    await expect(node.install()).rejects.toThrow();
    await node.run('rm -r /fail /var/lib/belay');

    const available = await node.available();
    expect(namesIn(available)).toEqual(['lab-tool']);
    await node.download(available);
    await node.install();
    expect(await node.installed()).toBe(AFTER);
  });

  it("keeps to the site's pins for security updates", async () => {
    const node = await outdatedNode('apt');
    await node.run(
      "printf 'Package: *\\nPin: release a=lab-base\\nPin-Priority: 1001\\n' >/etc/apt/preferences.d/site",
    );
    expect(namesIn(await node.available(true))).toEqual([]);
  });

  it('does without a new package that nothing needs any more', async () => {
    const node = await outdatedNode('apt');
    await node.download({
      manager: 'apt',
      updates: [
        ['lab-helper', '1-1.1'],
        ['lab-secure', '3-1.1'],
      ],
    });
    await node.install();
    expect(await node.installed()).toBe(BEFORE.replace('secure 1', 'secure 3'));
  });
});

it.each(['dnf', 'dnf5'])('%s installs from a repository in a folder', async (kind) => {
  const node = await outdatedNode(kind);
  await node.run(`sed -i 's,${SERVED},file:///srv,' /etc/yum.repos.d/*`);
  await node.download(await node.available());
  await node.install();
  expect(await node.installed()).toBe(AFTER);
});
