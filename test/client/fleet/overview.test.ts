import { expect, it } from 'vitest';
import { lookAtAddons, lookAtApi, lookAtCertificates } from '../../../src/activities/fleet/overview.ts';
import { overviewLines } from '../../../src/client/fleet/render/overview.ts';
import { paint } from '../../../src/client/render/text.ts';
import { BelayError } from '../../../src/domain/errors.ts';
import { written } from '../../config/inventory/support.ts';
import { belay } from '../../support/belay.ts';
import { silentAddress } from '../../worker/silent.ts';
import { StateFolder } from '../../worker/state-folder.ts';
import { simulatedUpgrade } from '../../worker/upgrades.ts';

it("shows a cluster's versions, the end of their support, and its addons that are out of range", async () => {
  const nowMs = Date.parse('2026-03-01');
  const { site, open, spec } = await simulatedUpgrade();
  const { workload } = site.install('cert-manager', '1.12.3');
  site.kubeadmVersion = '1.32.1';
  const drivers = open(new AbortController().signal);
  drivers.cluster.preflight.workloads = async () => [
    { ...workload, images: ['registry.invalid/jetstack/cert-manager-controller:v1.12.3'] },
  ];
  const asked: string[] = [];
  const file = {
    path: '/a.crt',
    isRenewed: true,
    validFromMs: Date.parse('2025-03-10'),
    validToMs: Date.parse('2026-03-10'),
  };
  drivers.host = ({ name }) => ({
    certificates: async () => (
      asked.push(name),
      { nowMs, files: [file], served: [], rotated: [], unread: [] }
    ),
  });
  const row = {
    name: 'eu',
    stage: 'prod',
    ...(await lookAtApi(drivers)),
    ...(await lookAtAddons(drivers, spec, '1.33.4')),
    ...(await lookAtCertificates(drivers)),
  };
  const [, line, , note] = overviewLines([row], Infinity, nowMs).map((each) => paint(each, false));
  expect(line).toMatch(
    /^eu +prod +1.32.1 to 1.33.4 +2\/2 +ended 2026-02-28 +renew by 2026-03-10 +1 out of range +-$/,
  );
  expect(asked).toEqual(['cp1']);
  expect(note).toBe('! eu: out of range: cert-manager 1.12.3');
});

it.each([
  [
    'may not list',
    () => Promise.reject(new BelayError('denied', 'secrets is forbidden')),
    'secrets is forbidden',
  ],
  ['cannot decode', async () => [{ namespace: 'shop', name: 'torn' }], 'cannot decode shop/torn'],
])('calls no addons in range if it %s the Helm releases', async (_, helmReleases, why) => {
  const { open, spec } = await simulatedUpgrade();
  const drivers = open(new AbortController().signal);
  drivers.cluster.preflight.helmReleases = helmReleases;
  const row = {
    name: 'eu',
    stage: 'prod',
    ...(await lookAtApi(drivers)),
    ...(await lookAtAddons(drivers, spec, '1.33.4')),
  };
  const [, line, , note] = overviewLines([row], Infinity, 0).map((each) => paint(each, false));
  expect(line).toMatch(/ partly read +-$/);
  expect(note).toBe(`! eu: addons not read: Helm's releases: ${why}`);
});

it('gives a row to each cluster that does not answer, with its own cause', async () => {
  new StateFolder();
  const cluster = { name: 'c', cluster: { server: `https://${await silentAddress()}` } };
  const context = { name: 'c', context: { cluster: 'c', user: 'u' } };
  const users = [{ name: 'u', user: { token: 't' } }];
  const path = written(
    {
      'fleet.yaml': 'name: shop\nstages: [{name: all, clusters: [silent.yaml, missing.yaml]}]',
      'silent.yaml': 'kubeconfig: silent.conf',
      'silent.conf': JSON.stringify({
        'current-context': 'c',
        clusters: [cluster],
        contexts: [context],
        users,
      }),
      'missing.yaml': 'kubeconfig: missing.conf',
    },
    'fleet.yaml',
  );
  const { code, stdout } = await belay('fleet', 'status', '-f', path, '--timeout', '1', '-o', 'json').catch(
    (error) => error,
  );
  expect([code, JSON.parse(stdout).clusters]).toMatchObject([
    1,
    [
      { name: 'silent', answers: false, unread: { api: expect.stringMatching(/no answer|127.0.0.1/) } },
      { name: 'missing', answers: false, unread: { api: expect.stringContaining('missing.conf') } },
    ],
  ]);
});
