import { describe, expect, it } from 'vitest';
import { examineCluster } from '../../../src/activities/operations/repair/plan.ts';
import { planUpgrade } from '../../../src/activities/operations/upgrade/plan.ts';
import { BelayError } from '../../../src/domain/errors.ts';
import { DEFAULT_SPEC } from '../../../src/domain/spec.ts';
import { simulatedDrivers } from '../../../src/simulator/drivers.ts';
import { Site } from '../../../src/simulator/site.ts';
import { DAY_MS } from '../support/planned-nodes.ts';

const API = { path: '/etc/kubernetes/pki/apiserver.crt', isRenewed: true };
const SERVING = { path: '/etc/kubernetes/kubelet-serving.crt', isRenewed: false };

/** cp1 has a certificate that kubeadm renews, and w1 one that it does not. */
async function findingsOf(
  look: typeof planUpgrade,
  to: string | undefined,
  leftDays: number,
  unreadable?: string,
) {
  const runtime = { name: 'containerd', version: '1.7.24' } as const;
  const site = new Site({ controlPlanes: 1, workers: 1, version: '1.33.4', runtime, beatMs: 0 });
  const drivers = simulatedDrivers(site)(new AbortController().signal);
  const validToMs = Date.now() + leftDays * DAY_MS;
  const dates = { namedBy: 'a flag', validFromMs: validToMs - 365 * DAY_MS, validToMs };
  const host: typeof drivers.host = (node, ...rest) => {
    const real = drivers.host(node, ...rest);
    const conditions = async () => {
      if (node.name === unreadable) throw new BelayError('unreachable', 'no answer');
      const certificates = [{ ...(node.name === 'cp1' ? API : SERVING), ...dates }];
      return { ...(await real.preflight.conditions(undefined)), certificates };
    };
    return { ...real, preflight: { ...real.preflight, conditions } };
  };
  const spec = { ...DEFAULT_SPEC, to, pollIntervalMs: 1 };
  const { findings } = await look({ ...drivers, host }, spec, {
    takeOver: false,
    onProgress: () => undefined,
  });
  return findings
    .filter(({ message }) => message.includes('certificate'))
    .map(
      ({ severity, node, message }) =>
        `${severity} ${node}: ${message.replace(/^the certificate in \S+ /, '')}`,
    );
}

describe('a certificate with 5 days left', () => {
  it('is reported by a plan that visits its node, with whether kubeadm renews it', async () => {
    expect(await findingsOf(planUpgrade, '1.34.3', 5)).toEqual([
      'warning cp1: expires soon, and this upgrade renews it',
      'warning w1: expires soon, and this upgrade does not renew it',
    ]);
  });

  it('is reported by a plan that has no need of its node', async () => {
    expect(await findingsOf(planUpgrade, '1.33.4', 5)).toEqual([
      'warning cp1: expires soon, and this upgrade does not renew it',
      'warning w1: expires soon, and this upgrade does not renew it',
    ]);
  });

  it('is reported by doctor', async () => {
    expect(await findingsOf(examineCluster, undefined, 5)).toEqual([
      'warning cp1: expires soon, and an upgrade of Kubernetes would renew it',
      'warning w1: expires soon, and no upgrade renews it',
    ]);
  });
});

it.each([
  ['doctor', examineCluster, undefined, 'blocker'],
  ['a plan that visits its node', planUpgrade, '1.34.3', 'blocker'],
  ['a plan that does not', planUpgrade, '1.33.4', 'warning'],
])('gives an expired certificate its severity in %s', async (_, look, to, severity) => {
  expect(await findingsOf(look, to, -1)).toEqual([
    `${severity} cp1: has expired`,
    `${severity} w1: has expired`,
  ]);
});

it('says so where the certificates of a finished node cannot be read, and does not block', async () => {
  expect(await findingsOf(planUpgrade, '1.33.4', 100, 'w1')).toEqual([
    'warning w1: its certificates: not checked',
  ]);
});
