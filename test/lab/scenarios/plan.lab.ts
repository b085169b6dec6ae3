import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { parse, stringify } from 'yaml';
import { waitFor } from '../lab.ts';
import { expectNoMark, expectStatus } from './support/checks.ts';
import { editConfigMap, plantOnHosts } from './support/planted.ts';
import { useCluster } from './support/scenario.ts';
import { podsOf } from './support/workloads.ts';

// These are the checks that need no copy of the control plane. rehearsal.lab.ts has the others.
const TO = ['--to', '1.32.3', '--no-rehearsal'];
const FLOW_CONTROL = 'flowcontrol.apiserver.k8s.io/v1beta3';
const namespace = 'planted';
const labels = { planted: 'yes' };

const scenario = useCluster('plan', { version: '1.31.4', targets: ['1.32.3'] });

async function found(...flags: string[]) {
  const { findings } = await scenario.belay.plan(...TO, ...flags);
  // Any cluster with one control-plane node has that gap.
  return [...new Set(findings.map(({ severity, id }) => `${severity} ${id}`))]
    .filter((each) => !each.endsWith('api-gap'))
    .sort();
}

function deployment(name: string, replicas: number, spec: object = {}) {
  const pods = podsOf(name, { image: scenario.lab.pauseImage }, spec);
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace },
    spec: { replicas, ...pods },
  };
}

function budget(name: string, app: string, minAvailable: number) {
  const spec = {
    minAvailable,
    selector: { matchLabels: { app, ...(app === 'disks' && { 'longhorn.io/component': app }) } },
  };
  return { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata: { name, namespace }, spec };
}

function webhook(name: string) {
  return {
    name: `${name}.lab.invalid`,
    clientConfig: { service: { namespace, name } },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }],
    namespaceSelector: { matchLabels: labels },
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  };
}

it('finds nothing on a healthy cluster, and leaves it as it was', async () => {
  const began = performance.now();
  await scenario.belay.plan(...TO);
  const cached = performance.now();
  expect(await found()).toEqual([]);
  console.log(
    `A plan took ${Math.round(cached - began)} ms, and ${Math.round(performance.now() - cached)} ms with its downloads cached.`,
  );
  await expectNoMark(scenario.lab);
});

it('pulls an image that the registry shows only to the runtime, and removes it again', async () => {
  const cp1 = scenario.lab.node('cp1');
  const images = () => cp1.run('ctr --namespace k8s.io images list --quiet');
  const before = await images();
  // To belay this looks like a registry that wants a login.
  await cp1.write({
    '/usr/local/bin/curl': ['#!/bin/sh', 'case "$*" in */v2/*) exit 22 ;; esac', 'exec /usr/bin/curl "$@"'],
  });
  await cp1.run('chmod +x /usr/local/bin/curl');
  expect(await found().finally(() => cp1.run('rm /usr/local/bin/curl'))).toEqual([]);

  expect(await cp1.run('journalctl --unit containerd --output cat')).toMatch(
    /PullImage \S*kube-apiserver:v1.32.3\S* returns/,
  );
  expect(await images()).toBe(before);
});

it('names every condition that is planted, and none once they are removed', async () => {
  const { lab, belay } = scenario;
  const onW1 = { nodeSelector: { 'kubernetes.io/hostname': 'w1' } };
  await lab.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace, labels } });
  await waitFor('its service account', () => lab.kubectl('get', '-n', namespace, 'serviceaccount/default'));
  await lab.apply([
    ...['single', 'twice', 'hook', 'disks'].map((name) => deployment(name, 1)),
    deployment('pinned', 2, onW1),
    deployment('cache', 1, { volumes: [{ name: 'cache', emptyDir: {} }] }),
    deployment('sick', 2, { readinessGates: [{ conditionType: 'lab.invalid/never' }] }),
    ...[
      budget('single', 'single', 1),
      budget('pinned', 'pinned', 1),
      budget('sick', 'sick', 1),
      budget('disks', 'disks', 1),
    ],
    ...[budget('one', 'twice', 0), budget('other', 'twice', 0)],
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: 'hook', namespace },
      spec: { selector: { app: 'hook' }, ports: [{ port: 443 }] },
    },
  ]);
  const inPlanted = (...words: string[]) => lab.kubectl(`--namespace=${namespace}`, ...words);
  for (const name of ['bare', 'held']) await inPlanted('run', name, `--image=${lab.pauseImage}`);
  await inPlanted(
    'wait',
    '--for=condition=Available',
    'deployment/single',
    'deployment/twice',
    'deployment/hook',
    'deployment/pinned',
  );
  await inPlanted('label', 'pods', '--selector=app=disks', 'longhorn.io/component=disks');
  await inPlanted('patch', 'pod/held', '--patch={"metadata":{"finalizers":["lab.invalid/hold"]}}');
  await inPlanted('delete', 'pod/held', '--wait=false');
  const release = gzipSync(
    JSON.stringify({ name: 'old', manifest: `apiVersion: ${FLOW_CONTROL}\nkind: FlowSchema\n` }),
  );
  await inPlanted(
    'create',
    'secret',
    'generic',
    'old.v1',
    '--type=helm.sh/release.v1',
    `--from-literal=release=${release.toString('base64')}`,
  );
  await inPlanted('label', 'secret/old.v1', 'owner=helm', 'status=deployed');
  await lab.kubectl('create', 'quota', 'full', '--namespace=kube-system', '--hard=pods=0');
  await lab.apply({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingWebhookConfiguration',
    metadata: { name: 'lab' },
    webhooks: [webhook('hook'), webhook('gone')],
  });

  const heal = await plantOnHosts(lab);

  const blockers = [
    ...[
      'admission-plugin-rejected',
      'budget-allows-nothing',
      'budget-deadlock',
      'budgets-overlap',
      'canary-refused',
    ],
    ...[
      'certificate-expired',
      'checkpoint-policy-changed',
      'coredns-tag-unknown',
      'disk-too-full',
      'feature-gate-removed',
    ],
    ...[
      'file-missing',
      'flag-removed',
      'hand-edit-lost',
      'image-unpullable',
      'inodes-exhausted',
      'kernel-defaults-refused',
    ],
    ...[
      'manifest-duplicate',
      'node-name-mismatch',
      'pods-unmanaged',
      'read-only-destination',
      'removed-api-in-helm',
    ],
    ...['setting-rejected', 'swap-on', 'webhook-on-one-node'],
  ];
  const infos = ['budget-held-by-operator', 'hand-edit-kept', 'setting-arrives'];
  const warnings = [
    ...[
      'budget-spent',
      'certificate-expiring',
      'config-field-ignored',
      'disk-pressure-ahead',
      'emptydir-data-lost',
    ],
    ...[
      'etcd-hop-risky',
      'hand-edit-dropped',
      'kubelet-settings-changed',
      'pod-stuck-terminating',
      'pods-fit-nowhere',
    ],
    ...['runtime-not-restarted', 'webhook-down', 'check-not-run'],
  ];
  // It is a blocker only under cgroup v2.
  const isV2 = existsSync('/sys/fs/cgroup/cgroup.controllers');
  (isV2 ? blockers : warnings).push('cgroup-driver-mismatch');
  const expected = Object.entries({ blocker: blockers, info: infos, warning: warnings });
  await expect
    .poll(found, { timeout: 90_000 })
    .toEqual(expected.flatMap(([severity, ids]) => ids.map((id) => `${severity} ${id}`)).sort());
  console.log((await belay.run('plan', ...belay.target, '--mirror', lab.mirror, ...TO)).stdout);
  expectStatus(await belay.upgrade(...TO), 3);
  const despite = await belay.plan(...TO, '--ignore', blockers.join());
  expect(despite.blockers.map(({ id }) => id)).toEqual(['pods-unmanaged', 'canary-refused']);

  await lab.kubectl('delete', '--namespace=kube-system', 'quota/full', 'validatingwebhookconfiguration/lab');
  await inPlanted('patch', 'pod/held', '--patch={"metadata":{"finalizers":null}}');
  await lab.kubectl('delete', 'namespace', namespace);
  await heal();
  await expect.poll(found, { timeout: 60_000 }).toEqual([]);
  await expectNoMark(lab);
});

it('names a gate that kubeadm does not know, and says why that keeps another check from running', async () => {
  const featureGates = { IPv6DualStack: true };
  const undo = await editConfigMap(scenario.lab, 'kubeadm-config', 'ClusterConfiguration', { featureGates });
  const { findings } = await scenario.belay.plan(...TO).finally(undo);
  const naming = findings.filter(({ seen }) => seen?.join().includes('IPv6DualStack'));
  expect(naming.map(({ id }) => id)).toEqual(['feature-gate-removed', 'check-not-run']);
});

it('says what a reader may not do, and which checks it could not run', async () => {
  const { lab, belay } = scenario;
  const resources = 'nodes,pods,namespaces,configmaps,leases,deployments,daemonsets';
  await lab.kubectl('create', 'clusterrole', 'reader', '--verb=get,list', `--resource=${resources}`);
  await lab.kubectl('create', 'clusterrolebinding', 'reader', '--clusterrole=reader', '--user=reader');
  const config = parse(readFileSync(lab.kubeconfig, 'utf8'));
  config.users[0].user.as = 'reader';
  const kubeconfig = join(belay.home, 'reader.conf');
  writeFileSync(kubeconfig, stringify(config));
  expect(await found('--kubeconfig', kubeconfig)).toEqual([
    'blocker permissions-missing',
    'warning check-not-run',
  ]);
});

it('refuses a saved plan once a download is another', async () => {
  const { belay } = scenario;
  const file = join(belay.home, 'plan.json');
  expectStatus(await belay.plan(...TO, '--out', file), 0);
  writeFileSync(file, readFileSync(file, 'utf8').replace(/(kubelet": ")[\da-f]{64}/, `$1${'0'.repeat(64)}`));
  const refused = await belay.upgrade('--plan', file);
  expectStatus(refused, 3);
  expect(refused.stdout).toContain('kubelet is not a file that the saved plan had');
  expectStatus(await belay.upgrade('--plan', file, '--reboot', 'always'), 2);
});

it('sees a request for an API that the target drops', async () => {
  await scenario.lab.kubectl('get', '--raw', `/apis/${FLOW_CONTROL}/flowschemas`);
  expect(await found()).toEqual(['warning removed-api-requested']);
});
