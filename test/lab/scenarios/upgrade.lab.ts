import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { V1Deployment } from '@kubernetes/client-node';
import { describe, expect, it } from 'vitest';
import { parse, stringify } from 'yaml';
import { coreDnsTag } from '../cache/addons.ts';
import { cutSsh } from '../faults.ts';
import { waitFor } from '../lab.ts';
import { expectNoMark, expectStatus, expectVersionEverywhere, invocationOf } from './support/checks.ts';
import { expectServiceAcrossNodes } from './support/network.ts';
import { TO, useCluster } from './support/scenario.ts';
import { deployWorkloads } from './support/workloads.ts';

/** The three nodes have the cgroups of their host. */
const REFUSED_FROM_1_35 = existsSync('/sys/fs/cgroup/cgroup.controllers')
  ? []
  : Array(3).fill('cgroup-v1-refused');
const SCHEDULER = '/etc/kubernetes/manifests/kube-scheduler.yaml';
const KUBELET_EDIT = 'maxPods: 123';
const EDITED_SECRET = 'set-by-hand-in-a-manifest';

const scenario = useCluster('upgrade');

async function editScheduler() {
  const cp1 = scenario.lab.node('cp1');
  const manifest = parse(await cp1.run(`cat ${SCHEDULER}`));
  const [container] = manifest.spec.containers;
  container.command.push('--profiling=false');
  container.env = [{ name: 'PASSWORD', value: EDITED_SECRET }];
  container.volumeMounts.push({ name: 'logs', mountPath: '/logs' });
  manifest.spec.volumes.push({ name: 'logs', hostPath: { path: '/var/log' } });
  await cp1.run(`cat >${SCHEDULER}`, { stdin: stringify(manifest) });
  await waitFor('the edited scheduler', () =>
    cp1.run('pgrep -f [p]rofiling=false && curl -fsk https://127.0.0.1:10259/readyz'),
  );
}

describe('bad input', () => {
  const blockersOf = async (...flags: string[]) => {
    const { status, blockers } = await scenario.belay.plan(...flags);
    return { status, ids: blockers.map(({ id }) => id) };
  };

  it('a downgrade is a blocker', async () => {
    expect(await blockersOf('--to', '1.32.1')).toEqual({ status: 3, ids: ['downgrade'] });
  });

  it("a minor on the way that the mirror lacks is a blocker, and so is the lab's pin of etcd 3.5", async () => {
    // The lab's own mirror keeps the releases of every scenario that has run.
    const mirror = join(scenario.belay.home, 'thin-mirror');
    const release = `dl.k8s.io/release/v${TO}`;
    mkdirSync(dirname(join(mirror, release)), { recursive: true });
    symlinkSync(join(scenario.lab.mirror, release), join(mirror, release));
    expect(await blockersOf('--to', '1.36.0', '--mirror', mirror)).toEqual({
      status: 3,
      ids: ['minor-skipped', ...REFUSED_FROM_1_35, 'etcd-pin-too-old'],
    });
  });

  it('an unknown key in belay.yaml is named', async () => {
    const { belay } = scenario;
    const outcome = await belay.upgrade('--to', TO, ...belay.settings({ deadlines: { drian: '1m' } }));
    expectStatus(outcome, 2);
    expect(outcome.stderr).toMatch(/drian.*drain/s);
  });

  it('a user with no sudo is a blocker on every node, and one with sudo is none', async () => {
    const { blockers } = await scenario.belay.plan('--to', TO, '--ssh-user', 'nosudo');
    expect(blockers.map(({ node }) => node)).toEqual(['cp1', 'w1', 'w2']);
    expect(blockers[0]?.message).toContain('sudo');
    expectStatus(await scenario.belay.plan('--to', TO, '--ssh-user', 'ops', '--no-rehearsal'), 0);
  });

  it('an unknown host key is refused with its fingerprint', async () => {
    const { belay, lab } = scenario;
    const knownHosts = join(belay.home, 'known_hosts');
    const known = readFileSync(lab.knownHosts, 'utf8').split('\n');
    writeFileSync(knownHosts, known.filter((line) => !line.includes(lab.node('w2').address)).join('\n'));
    const fingerprint = await lab.node('w2').run('ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub');

    const { blockers } = await belay.plan('--to', TO, '--known-hosts', knownHosts, '--no-rehearsal');
    expect(blockers).toMatchObject([{ node: 'w2' }]);
    expect(JSON.stringify(blockers)).toContain(fingerprint.split(' ')[1]);
  });

  it('an unreachable node is a blocker', async () => {
    const heal = await cutSsh(scenario.lab.node('w1'));
    const { blockers } = await scenario.belay.plan('--to', TO, '--no-rehearsal').finally(heal);
    expect(blockers).toMatchObject([{ node: 'w1' }]);
  });

  it('a corrupt and a missing download stop the upgrade before any node is touched', async () => {
    const { belay, lab } = scenario;
    const mirror = join(belay.home, 'mirror');
    const release = `dl.k8s.io/release/v${TO}/bin/linux/amd64`;
    cpSync(join(lab.mirror, release), join(mirror, release), { recursive: true });
    writeFileSync(join(mirror, release, 'kubelet'), 'half a download');
    rmSync(join(mirror, release, 'kubectl'));
    rmSync(join(belay.home, 'cache'), { recursive: true, force: true });

    const outcome = await belay.upgrade('--to', TO, '--mirror', mirror);
    expectStatus(outcome, 3);
    expect(outcome.stdout).toMatch(/kubelet has the SHA-256 .* but .*has no file .*kubectl/s);
    await expectNoMark(lab);
  });
});

/** The serial numbers of what kubeadm renews, and of what etcd serves to clients and to peers. */
async function certificates() {
  const { address } = scenario.lab.node('cp1');
  const lines = await scenario.lab.node('cp1').run(`cd /etc/kubernetes
    serial() { echo "$1 $(openssl x509 -noout -serial)"; }
    for file in $(find pki -name '*.crt' ! -name '*ca.crt'); do serial $file <$file; done
    for file in {admin,super-admin,controller-manager,scheduler}.conf; do
      sed -n 's/.*client-certificate-data: //p' $file | base64 -d | serial $file
    done
    for port in 2379 2380; do { openssl s_client -connect ${address}:$port </dev/null 2>/dev/null || true; } | serial $port; done`);
  return lines.split('\n');
}

/** Notes etcd's process id and the serial number that it serves, until the kubelet is replaced: 1.34's restarts every static pod. */
async function watchEtcd() {
  const cp1 = scenario.lab.node('cp1');
  await cp1.write({
    '/run/watch-etcd': [
      'kubelet=$(pgrep --exact kubelet)',
      'while sleep 2 && kill -0 $kubelet; do',
      `  echo $(pgrep --exact etcd) $(openssl s_client -connect ${cp1.address}:2380 </dev/null 2>/dev/null | openssl x509 -noout -serial)`,
      'done >/run/etcd-seen',
    ],
  });
  await cp1.run('systemd-run --unit=watch-etcd sh /run/watch-etcd');
}

describe('an upgrade under load', () => {
  let certificatesBefore: string[];

  it('takes every process to the target', async () => {
    const { belay, lab } = scenario;
    await deployWorkloads(lab);
    await lab.node('w1').run(`echo '${KUBELET_EDIT}' >>/var/lib/kubelet/config.yaml`);
    await editScheduler();
    certificatesBefore = await certificates();
    await watchEtcd();
    const saved = join(belay.home, 'plan.json');
    const plan = await belay.plan('--to', TO, '--out', saved, '--detailed-exitcode');
    expectStatus(plan, 5);
    expect(plan.findings.map(({ id }) => id)).toContain('workloads-restart');
    expectStatus(await belay.upgrade('--plan', saved, '--detach', '--reason', 'CHG-7 <b>'), 0);
    for (const words of ['is under way', 'is done']) {
      const again = await belay.upgrade('--plan', saved);
      expectStatus(again, 0);
      expect(again.stdout).toContain(`This plan ${words}`);
    }
    expect(await lab.kubectl('describe', 'node', 'w1')).toMatch(/Upgraded.*started by \S+ \(CHG-7 <b>\)/);
    expect(JSON.parse(await belay.succeed('report', '-o', 'json')).startReason).toBe('CHG-7 <b>');

    await expectVersionEverywhere(lab, TO);
    expect((await lab.get<V1Deployment>('deployment', 'web')).status?.readyReplicas).toBeGreaterThanOrEqual(
      3,
    );
    await lab.kubectl('rollout', 'status', 'daemonset/agent');
  });

  it('has renewed every certificate, and etcd serves its new ones with no restart', async () => {
    const now = await certificates();
    expect(now).toHaveLength(13);
    expect(now.filter((each) => certificatesBefore.includes(each))).toEqual([]);
    const seen = (await scenario.lab.node('cp1').run('uniq /run/etcd-seen')).split('\n');
    const [processId] = seen[0].split(' ');
    const renewed = now.at(-1).split(' ')[1];
    expect(seen).toEqual([seen[0], `${processId} ${renewed}`]);
  });

  it('has kept the hand edits, and kept them out of the ConfigMaps', async () => {
    const { lab } = scenario;
    expect(await lab.node('w1').run('cat /var/lib/kubelet/config.yaml')).toContain(KUBELET_EDIT);
    expect(await lab.node('w2').run('cat /var/lib/kubelet/config.yaml')).not.toContain('maxPods');
    const { spec } = parse(await lab.node('cp1').run(`cat ${SCHEDULER}`));
    expect(spec.containers[0].image).toContain(TO);
    expect(spec.containers[0].command).toContain('--profiling=false');
    expect(spec.containers[0].env).toEqual([{ name: 'PASSWORD', value: EDITED_SECRET }]);
    expect(spec.containers[0].volumeMounts).toContainEqual({ name: 'logs', mountPath: '/logs' });
    expect(spec.volumes).toContainEqual({ name: 'logs', hostPath: { path: '/var/log' } });
    expect(await lab.kubectl('get', 'configmaps', '-n', 'kube-system', '-o=yaml')).not.toMatch(
      /profiling|maxPods/,
    );
  });

  it('has proved the pod network, a Service and DNS on every node', async () => {
    const { belay, lab } = scenario;
    const { id, untested } = await belay.status();
    expect(untested).toBeUndefined();
    for (const node of lab.nodes) {
      const { network } = JSON.parse(await node.run(`cat /var/lib/belay/snapshots/${id}/node/baseline.json`));
      expect(new Set(network.map(({ kind }) => kind)), node.name).toEqual(new Set(['pod', 'service', 'dns']));
    }
  });

  it('has new pods of CoreDNS and kube-proxy, through which every node reaches a Service on another', async () => {
    const { lab } = scenario;
    const images = await lab.kubectl(
      'get',
      'pods',
      '-n=kube-system',
      '-l=k8s-app',
      '-o=jsonpath={.items[*].spec.containers[*].image}',
    );
    expect(images.split(' ').map((image) => basename(image))).toEqual([
      ...Array(2).fill(`coredns:${await coreDnsTag(TO)}`),
      ...Array(3).fill(`kube-proxy:v${TO}`),
    ]);
    await expectServiceAcrossNodes(lab);
  });

  it('leaves nothing but snapshots, among them one of etcd that etcd can read', async () => {
    const { belay, lab } = scenario;
    await expectNoMark(lab);
    const { id } = await belay.status();
    const kept = `/var/lib/belay/snapshots/${id}`;
    expect(await lab.node('w1').run(`${kept}/node/bin/kubelet --version`)).toContain('1.33.4');

    const [name = ''] = readdirSync(join(belay.home, 'snapshots', id));
    const { stdout } = await lab.exec('sha256sum', [join(belay.home, 'snapshots', id, name)]);
    expect(await lab.node('cp1').run(`sha256sum ${kept}/${name}`)).toContain(stdout.split(' ')[0]);
    await lab.node('cp1').run(`etcdutl snapshot restore ${kept}/${name} --data-dir "$(mktemp -u)"`);
  });

  it('puts no key and no kubeconfig content into a history or a log', async () => {
    const { belay, lab } = scenario;
    const { users, clusters } = parse(readFileSync(lab.kubeconfig, 'utf8'));
    const encoded = [...Object.values(users[0].user), clusters[0].cluster['certificate-authority-data']];
    const pems = [readFileSync(lab.sshKey, 'utf8'), ...encoded.map((data) => atob(data))];
    const secrets = [
      EDITED_SECRET,
      ...encoded,
      ...pems.flatMap((pem) => pem.split('\n').filter((line) => line.length > 60)),
    ];

    const histories = await belay.histories();
    const payloads = [...histories.join().matchAll(/"data": ?"([^"]*)"/g)].map(([, data = '']) => atob(data));
    const everything = [...histories, ...payloads, readFileSync(join(belay.home, 'logs/worker.log'))].join();
    // The key's path is there, which shows that the payloads were read.
    expect(everything).toContain(lab.sshKey);
    expect(histories).toHaveLength(4);
    expect(secrets.filter((secret) => everything.includes(secret.slice(0, 64)))).toEqual([]);
  });

  it('leaves finished nodes alone when run again', async () => {
    const { belay, lab } = scenario;
    const kubelets = () => Promise.all(lab.nodes.map((node) => invocationOf(node, 'kubelet')));
    const before = await kubelets();
    expectStatus(await belay.upgrade('--to', TO), 0);
    expect(await kubelets()).toEqual(before);
  });
});
