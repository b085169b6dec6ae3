import { describe, expect, it } from 'vitest';
import { replaceRuntimeWithoutRestart, switchOciRuntimeNaively } from '../faults.ts';
import { CRIO, hasCrioBundles } from '../lab.ts';
import { expectNoMark, expectStatus, expectVersionEverywhere, isCordoned } from './support/checks.ts';
import { deployNetwork, expectNoOrphan, expectRuntime, secondsBetween } from './support/runtimes.ts';
import { useCluster } from './support/scenario.ts';
import { deployWorkloads } from './support/workloads.ts';

const withBundles = describe.runIf(hasCrioBundles(CRIO.older, CRIO.newer));
if (!hasCrioBundles(CRIO.older, CRIO.newer)) {
  console.warn(`The CRI-O scenarios are skipped: BELAY_LAB_BUNDLES lacks ${CRIO.older} or ${CRIO.newer}.`);
}

withBundles('an upgrade of CRI-O', () => {
  const scenario = useCluster('cri-o', {
    workers: 1,
    runtime: { name: 'cri-o', version: CRIO.older, ociRuntime: 'runc' },
  });

  it('takes 1.30 with runc to 1.31 with crun, along with Kubernetes, under DaemonSet and static pods', async () => {
    const { belay, lab } = scenario;
    await deployNetwork(lab);
    const container = { name: 'static', image: lab.pauseImage };
    const pod = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'static' },
      spec: { containers: [container] },
    };
    await lab.node('w1').write({ '/etc/kubernetes/manifests/static.json': [JSON.stringify(pod)] });

    expectStatus(await belay.upgrade('--to', '1.31.4', '--oci-runtime', 'crun', '--ssh-user', 'ops'), 0);
    await expectVersionEverywhere(lab, '1.31.4');
    for (const node of lab.nodes) {
      await expectRuntime(lab, node, CRIO.newer, /^\/usr\/libexec\/crio\/crun$/);
      await node.run('test -x /usr/local/bin/crio-runc');
    }
    // The pod network's pods went first, and etcd last.
    const stopped = await lab
      .node('cp1')
      .run(
        "journalctl --unit crio --output cat | grep -Eo 'Stopped container [0-9a-f]+: [a-z-]+/[a-z0-9-]+/(agent|cni-agent|kube-apiserver|etcd)' | sed 's|.*/||' | uniq",
      );
    expect(stopped).toContain('agent\ncni-agent\nkube-apiserver\netcd');
    await expectNoMark(lab);
  });

  it('goes back to runc with no new version', async () => {
    const { belay, lab } = scenario;
    expectStatus(await belay.upgrade('--oci-runtime', 'runc'), 0);
    for (const node of lab.nodes) await expectRuntime(lab, node, CRIO.newer, /runc$/);
    expect(await belay.doctor()).toMatchObject({ status: 0, found: [] });
  });
});

withBundles("CRI-O that leaves the OCI runtime to its version's default", () => {
  const runtime = { name: 'cri-o', version: CRIO.older, ociRuntime: 'built-in' } as const;
  const scenario = useCluster('cri-o-default', { workers: 3, runtime });

  it('doctor names a switch under live containers, and a runtime that was not restarted', async () => {
    const { belay, lab } = scenario;
    await deployWorkloads(lab);
    await replaceRuntimeWithoutRestart(lab.node('w3'));
    await switchOciRuntimeNaively(lab, lab.node('w2'));
    expect(await lab.node('w2').run('systemctl show --value --property ActiveState crio')).toBe('activating');

    const { status, found } = await belay.doctor();
    expect(status).toBe(3);
    expect(found).toEqual(expect.arrayContaining(['w2 oci-runtime-switched', 'w3 runtime-not-restarted']));
    expect(found.filter((finding) => /^(cp1|w1) /.test(finding))).toEqual([]);
    expect(await belay.diagnose(await lab.node('w2').run('journalctl'))).toEqual(['oci-runtime-switched']);
  });

  it('--fix repairs both', async () => {
    const { belay, lab } = scenario;
    expectStatus(await belay.fix(), 0);
    await expectRuntime(lab, lab.node('w2'), CRIO.newer, /runc$/);
    await expectRuntime(lab, lab.node('w3'), CRIO.newer, /crun$/);
    expect(await belay.doctor()).toMatchObject({ status: 0, found: [] });
  });

  it('a start that hangs for a known cause is named at once, and put back', async () => {
    const { belay, lab } = scenario;
    const w1 = lab.node('w1');
    // Replays, at each start of 1.31, what the real hang logged on w2.
    const hang = await lab
      .node('w2')
      .run('journalctl --unit crio --output cat | grep -F /run/crun/ | sed -n 1p');
    await w1.write({
      '/etc/lab-hang.log': [hang],
      '/etc/systemd/system/crio.service.d/lab-hang.conf': [
        '[Service]',
        `ExecStartPre=/bin/sh -c 'while /usr/local/bin/crio --version | grep -qF ${CRIO.newer}; do cat /etc/lab-hang.log; sleep 1; done'`,
      ],
    });
    await lab.node('cp1').run('mount --bind /usr /usr; mount -o remount,bind,ro /usr');

    const began = Date.now();
    expectStatus(await belay.upgrade('--runtime-version', CRIO.newer), 4);
    const named = await secondsBetween(w1, began, '/run/crun/', 'Started belay-.*-stop-kubelet');
    const back = await secondsBetween(w1, began, '/run/crun/', 'Removed slice');
    console.log(`the hang was named after ${named} s, and w1 was proved again after ${back} s`);

    expect((await belay.status()).nodes).toMatchObject([
      { name: 'cp1', state: 'done' },
      { name: 'w1', state: 'rolled-back', failure: { id: 'oci-runtime-switched' } },
    ]);
    await expectRuntime(lab, w1, CRIO.older, /crio-runc$/);
    expect(await isCordoned(lab, 'w1')).toBe(false);
  });

  it('a version bump keeps runc, also on a node whose /usr is read-only', async () => {
    const { belay, lab } = scenario;
    await lab.node('w1').run('rm /etc/systemd/system/crio.service.d/lab-hang.conf');
    expectStatus(await belay.run('retry', 'w1', '--watch'), 0);
    await expectRuntime(lab, lab.node('w1'), CRIO.newer, /^\/usr\/libexec\/crio\/runc$/);
    await expectRuntime(lab, lab.node('cp1'), CRIO.newer, /^\/opt\/libexec\/crio\/runc$/);
    for (const node of lab.nodes) await expectNoOrphan(lab, node);
    await expectNoMark(lab);
  });
});
