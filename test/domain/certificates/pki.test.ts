import { expect, it } from 'vitest';
import { daysFor, leavesToRenew, withinRoles } from '../../../src/domain/certificates/pki.ts';
import { stagesLeft } from '../../../src/domain/certificates/rotation.ts';
import { firstCertificates } from '../../../src/simulator/certificates.ts';

const DAY_MS = 86_400_000;
const valid = (from: number, to: number) => ({ validFromMs: from * DAY_MS, validToMs: to * DAY_MS });

it.each([
  ['of 90 days', 1400, 1490, 90],
  ['of a week', 1400, 1407, 365],
  ['of a century', 1, 36_501, 36_500],
  ['that kubeadm has backdated by four years', 0, 1500, 365],
  ['that is backdated and has years left', 0, 3650, 2190],
])('replaces a certificate %s', (_, from, to, days) => {
  expect(daysFor(valid(from, to), valid(0, 3650), 1460 * DAY_MS)).toBe(days);
});

it("issues nothing of the control plane's to a worker node that claims to be part of it", () => {
  const { leaves } = firstCertificates('cp1', 'control-plane');
  const claimed = { nowMs: Infinity, leaves, hasControlPlane: true, etcdAuthorities: ['ca'] };
  const renewed = (controlPlane: boolean) =>
    leavesToRenew(withinRoles(claimed, { controlPlane, etcd: false }), 'w1').length;
  expect([renewed(true), renewed(false)]).toEqual([2, 0]);
});

it.each([
  ['new', 'a', 'ab', false, 'trust reissue drop'],
  ['new', 'ab', 'ab', true, 'reissue drop'],
  ['new', 'ab', 'a', true, 'trust reissue drop'],
  ['new', 'b', 'ab', false, 'drop'],
  ['old', 'a', 'ab', false, 'drop'],
  ['old', 'b', 'ab', true, 'reissue drop'],
  ['old', 'b', 'ab', false, 'trust reissue drop'],
])(
  'goes to the %s CA from issuers %s, trust in %s and pods restarted %s by: %s',
  (to, issuers, trusted, isTrusted, stages) => {
    const rotation = { old: { id: 'a' }, new: { id: 'b' }, isTrusted };
    const host = {
      rotation,
      leaves: [...issuers].map((issuer) => ({ issuer })),
      bundles: [{ authorities: [...trusted].map((id) => ({ id })) }],
    };
    expect(stagesLeft(to, rotation, [host]).join(' ')).toBe(stages);
  },
);
