// A stacked etcd 3.6 whose image has no etcdutl: what the plan finds, an upgrade, and the way back.
import { describe, expect, it } from 'vitest';
import { givenPrograms } from '../cache/bundles.ts';
import { waitFor } from '../lab.ts';
import { expectNoMark, expectStatus, expectVersionEverywhere, runningVersion } from './support/checks.ts';
import { FROM, TO, useCluster } from './support/scenario.ts';

const ETCD = '3.6.8';
const MANIFESTS = '/etc/kubernetes/manifests';
const KEPT = '/var/lib/belay/snapshots/*/origin/etcd';

describe.skipIf(!givenPrograms('etcd', ETCD))('etcd 3.6', () => {
  const scenario = useCluster('etcd-3-6', { workers: 0, etcd: ETCD, addons: false });

  /** The kubelet is frozen, so the plan sees the edits and no pod restarts for them. */
  async function planWith(edits: string) {
    const cp1 = scenario.lab.node('cp1');
    await cp1.run(
      `cp -a /etc/kubernetes /root/kubernetes; systemctl kill --kill-whom=main --signal=STOP kubelet; ${edits}`,
    );
    try {
      return await scenario.belay.plan('--to', TO, '--ignore', 'hand-edit-lost');
    } finally {
      await cp1.run('cp -a /root/kubernetes /etc; systemctl kill --kill-whom=main --signal=CONT kubelet');
    }
  }

  it('finds a moved data folder, probes changed by hand, and a certificate that kubeadm cannot renew', async () => {
    const { findings } = await planWith(`
      cp -a /var/lib/etcd /var/lib/etcd-restored
      sed -i 's|^      path: /var/lib/etcd$|&-restored|' ${MANIFESTS}/etcd.yaml
      sed -i 's/httpGet:/tcpSocket:/; /^        \\(path\\|scheme\\):/d; s/^    - kube-apiserver$/&\\n    - --anonymous-auth=false/' ${MANIFESTS}/kube-apiserver.yaml
      cd /etc/kubernetes/pki
      for pair in ca:apiserver front-proxy-ca:front-proxy-client; do
        openssl x509 -in \${pair#*:}.crt -CA \${pair%:*}.crt -CAkey \${pair%:*}.key -days 5 -out /root/short.crt
        cp /root/short.crt \${pair#*:}.crt
      done
      rm front-proxy-ca.key`);
    const told = findings.map(({ severity, id, message }) => `${severity} ${id}: ${message}`);
    expect(told).toEqual(
      expect.arrayContaining([
        'blocker etcd-data-moved: its etcd runs on the data in /var/lib/etcd-restored, and kubeadm would start it on whatever is in /var/lib/etcd',
        expect.stringMatching(/^blocker probes-overwritten: .* livenessProbe, readinessProbe, startupProbe/),
        expect.stringMatching(/apiserver\.crt expires soon, and this upgrade renews it$/),
        expect.stringMatching(/front-proxy-client\.crt expires soon, and this upgrade does not renew it$/),
      ]),
    );
  });

  it("upgrades, and keeps the etcdutl of its member's release", async () => {
    const { lab, belay } = scenario;
    await waitFor('the kubelet', () => lab.node('cp1').run('curl -sf http://127.0.0.1:10248/healthz'));
    await lab.waitUntilReady();
    await lab.kubectl('create', 'configmap', 'before');
    expectStatus(await belay.upgrade('--to', TO), 0);
    await expectVersionEverywhere(lab, TO);
    expect(await lab.node('cp1').run(`${KEPT}/etcdutl version`)).toContain(`etcdutl version: ${ETCD}`);
  });

  it('restores, also from an origin that was kept without etcdutl', async () => {
    const { lab, belay } = scenario;
    await lab.node('cp1').run(`rm ${KEPT}/etcdutl`);
    await lab.kubectl('delete', 'configmap', 'before');
    await lab.kubectl('create', 'configmap', 'after');
    const { name } = (await belay.status()).cluster;
    expectStatus(await belay.restore('--confirm', name, '--mirror', lab.mirror), 0);

    await expectVersionEverywhere(lab, FROM);
    expect(await runningVersion(lab.node('cp1'), 'etcd')).toBe(ETCD);
    expect(await lab.kubectl('get', 'configmaps', '--output=name')).toBe(
      'configmap/before\nconfigmap/kube-root-ca.crt',
    );
    await expectNoMark(lab);
  });
});
