// belay certs rotate-ca and its way back, and a renewal under a steady client.
import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { ETCD } from '../cache/etcd-releases.ts';
import {
  certs,
  expectNoKeyInHistories,
  killDuring,
  listed,
  ofControlPlane,
  PKI,
  useInventory,
} from './support/certificates.ts';
import { expectNoMark, expectStatus } from './support/checks.ts';
import { useCluster, type Scenario } from './support/scenario.ts';
import { underSteadyClient } from './support/writer.ts';

const MANIFEST = '/etc/kubernetes/manifests/kube-controller-manager.yaml';

const onEach = ({ lab }: Scenario, script: string) => Promise.all(lab.nodes.map((node) => node.run(script)));

describe('one control plane, reached through SSH', () => {
  const scenario = useCluster('rotation-back', { workers: 1 });

  it('goes back from before the last stage, to the very files that it had', async () => {
    const { lab, belay } = scenario;
    const files = () => onEach(scenario, `cat ${PKI}/ca.* ${MANIFEST} 2>&1 || true; ls -A ${PKI}`);
    const before = await files();
    // As kube-vip does.
    const spec = {
      hostNetwork: true,
      containers: [
        { name: 'vip', image: lab.pauseImage, volumeMounts: [{ name: 'admin', mountPath: '/admin.conf' }] },
      ],
      volumes: [{ name: 'admin', hostPath: { path: '/etc/kubernetes/admin.conf' } }],
    };
    const stdin = JSON.stringify({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'vip' }, spec });
    await lab.node('cp1').run('cat >/etc/kubernetes/manifests/vip.yaml', { stdin });
    useInventory(scenario);
    const waiting = await certs(scenario, 'rotate-ca', '--yes');
    console.log(waiting.stdout);
    expectStatus(waiting, 4);
    expect(waiting.stdout).toContain('the last stage drops the old CA');

    const back = await certs(scenario, 'rotate-ca', '--back', '--take-over', '--yes');
    expectStatus(back, 4);
    expect(back.stdout).toContain('the last stage drops the new CA');
    expectStatus(await belay.run('resume', '--watch'), 0);
    expect(await files()).toEqual(before);
    await lab.node('cp1').run('cmp /proc/[0-9]*/root/admin.conf /etc/kubernetes/admin.conf');
    await expectNoMark(lab);
  });
});

describe('three control planes under a steady client', () => {
  const scenario = useCluster('rotation', { controlPlanes: 3, workers: 0 });

  it('renew across a kill', async () => {
    const before = ofControlPlane(await listed(scenario)).map(({ fingerprint }) => fingerprint);
    await underSteadyClient(scenario, async () => {
      expectStatus(await certs(scenario, 'renew', '--yes', '--detach'), 0);
      await killDuring(scenario, 'renewal');
      expectStatus(await scenario.belay.run('watch'), 0);
    });
    expect(
      ofControlPlane(await listed(scenario)).filter(({ fingerprint }) => before.includes(fingerprint)),
    ).toEqual([]);
  });

  it('get a new CA, with a kill in every stage', async () => {
    const { lab, belay } = scenario;
    const cp1 = lab.node('cp1');
    const [oldCa, manifest, oldKubeconfig] = [
      await cp1.run(`cat ${PKI}/ca.crt`),
      await cp1.run(`cat ${MANIFEST}`),
      readFileSync(lab.kubeconfig, 'utf8'),
    ];
    await lab.kubectl('create', 'secret', 'generic', 'pipeline', `--from-file=config=${lab.kubeconfig}`);

    // This client knows only the old CA.
    await underSteadyClient(scenario, async () => {
      expectStatus(await certs(scenario, 'rotate-ca', '--yes', '--detach'), 0);
      await killDuring(scenario, 'trust');
      await killDuring(scenario, 'reissue');
      const waiting = await belay.run('watch');
      console.log(waiting.stdout);
      expectStatus(waiting, 4);
      expect(waiting.stdout).toContain('Secret default/pipeline');
      const again = await belay.run('resume', '--watch');
      expectStatus(again, 4);
      expect(again.stdout).toContain("belay's own kubeconfig");
    });

    const server = /server: .*/.exec(oldKubeconfig)[0];
    writeFileSync(
      lab.kubeconfig,
      `${(await cp1.run('cat /etc/kubernetes/admin.conf')).replace(/server: .*/, server)}\n`,
    );
    await underSteadyClient(scenario, async () => {
      await belay.succeed('resume');
      await killDuring(scenario, 'drop');
      expectStatus(await belay.run('watch'), 0);
    });

    const newCa = await cp1.run(`cat ${PKI}/ca.crt`);
    expect([newCa.match(/BEGIN/g).length, newCa === oldCa]).toEqual([1, false]);
    expect(new Set(await onEach(scenario, `cat ${PKI}/ca.crt; ls ${PKI} | grep belay || true`))).toEqual(
      new Set([newCa]),
    );
    expect(await cp1.run(`cat ${MANIFEST}`)).toBe(manifest);
    expect(await lab.kubectl('get', 'configmaps', '--all-namespaces', '--output=json')).not.toContain(
      oldCa.split('\n')[1],
    );
    writeFileSync(`${belay.home}/old`, oldKubeconfig);
    const refused = await lab.exec('kubectl', [
      'get',
      'nodes',
      `--kubeconfig=${belay.home}/old`,
      '--insecure-skip-tls-verify',
    ]);
    expect(refused.stderr).toMatch(/must be logged in|credentials/);
    await cp1.run(`kubeadm certs renew apiserver; openssl verify -CAfile ${PKI}/ca.crt ${PKI}/apiserver.crt`);
    await expectNoKeyInHistories(scenario);
    await expectNoMark(lab);
  });
});

describe("Kubespray's layout", () => {
  const scenario = useCluster('rotation-kubespray', {
    controlPlanes: 2,
    workers: 1,
    kubespray: { etcd: ETCD.newer, etcdMachines: 1 },
  });

  it("gets another CA, and keeps etcd's", async () => {
    const { lab, belay } = scenario;
    const cp1 = lab.node('cp1');
    const ofEtcd = () => cp1.run('sha256sum /etc/ssl/etcd/ssl/*');
    const [oldCa, etcdFiles] = [await cp1.run('cat /etc/kubernetes/ssl/ca.crt'), await ofEtcd()];
    useInventory(scenario);
    const waiting = await certs(scenario, 'rotate-ca', '--yes');
    console.log(waiting.stdout);
    expectStatus(waiting, 4);
    expect(waiting.stdout).toContain('the last stage drops the old CA');
    expectStatus(await belay.run('resume', '--watch'), 0);

    const [newCa, ...others] = new Set(await onEach(scenario, 'cat /etc/kubernetes/ssl/ca.crt'));
    expect([newCa.match(/BEGIN/g).length, newCa === oldCa, others]).toEqual([1, false, []]);
    expect(await ofEtcd()).toBe(etcdFiles);
    expectStatus(await certs(scenario, '--output=json'), 0);
    expect((await belay.doctor()).found).toEqual([]);
  });
});
