// belay certs renew. No clock is changed: the certificates that expire are issued with a short life.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { ETCD } from '../cache/etcd-releases.ts';
import { waitFor } from '../lab.ts';
import {
  certs,
  expectNoKeyInHistories,
  killDuring,
  listed,
  ofControlPlane,
  PKI,
  shortenLives,
  useInventory,
} from './support/certificates.ts';
import { expectNoMark, expectStatus, invocationOf } from './support/checks.ts';
import { useCluster, type Scenario } from './support/scenario.ts';

/** Runs the renewal, after which no certificate of the control plane is the same, in a file or in a server. */
async function expectRenewal(scenario: Scenario, renew: () => Promise<void>) {
  const before = ofControlPlane(await listed(scenario));
  await renew();
  const after = ofControlPlane(await listed(scenario));
  expect(after.length).toBe(before.length);
  expect(after.filter(({ fingerprint }) => before.some((old) => old.fingerprint === fingerprint))).toEqual(
    [],
  );
  await expectNoKeyInHistories(scenario);
  await expectNoMark(scenario.lab);
}

async function expectRecovery(scenario: Scenario, lifeMs: number) {
  const { lab, belay } = scenario;
  const endsAt = await shortenLives(scenario, lifeMs);
  await sleep(endsAt.getTime() - Date.now() + 1000);
  await Promise.all(lab.nodes.map((node) => node.reboot()));
  expect((await lab.exec('kubectl', ['get', 'nodes', '--request-timeout=3s'])).status).not.toBe(0);
  useInventory(scenario);
  expectStatus(await certs(scenario, '--output=json'), 3);

  const started = await certs(scenario, 'renew', '--yes', '--detach', '--window', 'Mon 03:00-03:30 UTC');
  console.log(started.stdout);
  expectStatus(started, 0);
  expect(started.stdout).toMatch(/w1 +renew \S+kubelet-client/);
  await killDuring(scenario, 'renewal');
  expectStatus(await belay.run('watch'), 0);
  await lab.waitUntilReady();
  expectStatus(await certs(scenario, '--output=json'), 0);
  expect((await belay.doctor()).found).toEqual([]);
  await expectNoMark(lab);
}

describe('one control plane', () => {
  const scenario = useCluster('renewal', { workers: 1 });

  it('puts the old certificates back, in the files and in the servers, if the node fails with the new ones', async () => {
    const { lab, belay } = scenario;
    const cp1 = lab.node('cp1');
    const files = () => cp1.run('find /etc/kubernetes -type f -printf "%m " -exec sha256sum {} \\; | sort');
    const served = async () =>
      ofControlPlane(await listed(scenario))
        // An API server makes its loopback certificate anew at each start.
        .filter(({ servedBy }) => !servedBy.includes('kube-apiserver-loopback'))
        .map(({ fingerprint, servedBy }) => [fingerprint, servedBy]);
    const before = [await files(), await served()];
    const hooks = { afterUpgrade: [{ onNode: `cp ${PKI}/apiserver.crt /root/tried.crt; false` }] };
    const outcome = await certs(scenario, 'renew', '--yes', ...belay.settings({ hooks }));
    expectStatus(outcome, 4);

    expect(outcome.stdout).toContain('put the old certificates back');
    expect(await cp1.run('cat /root/tried.crt')).not.toBe(await cp1.run(`cat ${PKI}/apiserver.crt`));
    expect([await files(), await served()]).toEqual(before);
    expectStatus(await belay.run('abort', '--watch'), 1);
    await expectNoMark(lab);
  });

  it('waits for an external CA, and refuses an answer that lacks its names', async () => {
    const { lab, belay } = scenario;
    const cp1 = lab.node('cp1');
    // The controller manager goes on signing with its own copy.
    await cp1.run(`mkdir ${PKI}/signer; mv ${PKI}/ca.key ${PKI}/signer
      sed -i 's|${PKI}/ca.key|${PKI}/signer/ca.key|' /etc/kubernetes/manifests/kube-controller-manager.yaml`);
    await waitFor('the new controller manager', () =>
      cp1.run('grep -qsa signer/ca[.]key /proc/[0-9]*/cmdline && echo yes'),
    );
    await lab.waitUntilReady();
    const sign = (copied: string) =>
      cp1.run(`for request in /var/lib/belay/run/requests/kubernetes/*.csr; do
        openssl x509 -req -in $request -CA ${PKI}/ca.crt -CAkey ${PKI}/signer/ca.key -days 90 -copy_extensions ${copied} -out \${request%.csr}.crt
      done`);

    await expectRenewal(scenario, async () => {
      const waiting = await certs(scenario, 'renew', '--yes');
      console.log(waiting.stdout);
      expectStatus(waiting, 4);
      expect(waiting.stdout).toContain('has still to answer 6 requests');
      await sign('none');
      const refused = await belay.run('resume', '--watch');
      expectStatus(refused, 4);
      expect(refused.stdout).toMatch(/lacks\s+DNS:/);
      await sign('copy');
      expectStatus(await belay.run('resume', '--watch'), 0);
    });
    await cp1.run(`cp ${PKI}/signer/ca.key ${PKI}`);
  });

  it('brings back a cluster whose certificates have expired, over SSH alone and across a kill', () =>
    expectRecovery(scenario, 15_000));
});

describe('three control planes', () => {
  const scenario = useCluster('renewal-three', { controlPlanes: 3, workers: 1 });

  it('come back after all their certificates have expired', () => expectRecovery(scenario, 30_000));
});

describe("Kubespray's layout, with a machine for etcd", () => {
  const scenario = useCluster('renewal-kubespray', {
    workers: 0,
    kubespray: { etcd: ETCD.newer, etcdMachines: 2 },
  });

  it("puts that machine's old certificates back if its member does not serve the new ones", async () => {
    const machine = scenario.lab.machines.find(({ role }) => role === 'etcd');
    const dropIn = '/etc/systemd/system/etcd.service.d/copy.conf';
    const restart = 'systemctl daemon-reload; systemctl restart etcd';
    await machine.run(`cp -a /etc/ssl/etcd/ssl /etc/ssl/etcd/copy; mkdir -p $(dirname ${dropIn})
      printf '[Service]\\nBindReadOnlyPaths=/etc/ssl/etcd/copy:/etc/ssl/etcd/ssl\\n' >${dropIn}; ${restart}`);
    useInventory(scenario);
    const settings = scenario.belay.settings({ deadlines: { prove: '15s' } });
    const outcome = await certs(scenario, 'renew', '--yes', ...settings);
    console.log(outcome.stdout);
    expectStatus(outcome, 4);

    expect(outcome.stdout).toContain('put the old certificates back');
    await machine.run(`diff -r /etc/ssl/etcd/ssl /etc/ssl/etcd/copy; rm ${dropIn}; ${restart}`);
    expectStatus(await scenario.belay.run('abort', '--watch'), 1);
  });

  it("renews etcd's certificates too, and restarts no member", async () => {
    const members = () => Promise.all(scenario.lab.machines.map((machine) => invocationOf(machine, 'etcd')));
    useInventory(scenario);
    const before = await members();
    await expectRenewal(scenario, async () => {
      const outcome = await certs(scenario, 'renew', '--yes');
      console.log(outcome.stdout);
      expectStatus(outcome, 0);
    });
    expect(await members()).toEqual(before);
  });
});
