import type { Rule } from '../rule.ts';

export const PACKAGE_RULES = [
  {
    id: 'package-held',
    severity: 'blocker',
    message: 'apt will not change a held package',
    explain: () => ({
      cause: 'The install has to change a package that is on hold.',
      remedy:
        'List the holds with apt-mark showhold, release the packages of this upgrade, install, and hold them again.',
    }),
    signs: [{ keyword: 'Held packages were', pattern: /Held packages were changed and -y was used/ }],
  },
  {
    id: 'package-manager-locked',
    severity: 'blocker',
    message: 'another process holds the package lock',
    explain: (lock = 'the lock') => ({
      cause: `Another process, often unattended-upgrades, holds ${lock}.`,
      remedy:
        'Let it finish: killing it or deleting the lock can leave packages half installed. apt waits if given -o DPkg::Lock::Timeout=600.',
    }),
    signs: [
      {
        keyword: 'not get lock',
        pattern: /Could not get lock (?<subject>\/var\/[a-z/]{1,40}\/lock(?:-frontend)?)/,
      },
    ],
    endedBy: [{ keyword: 'Setting up', pattern: /Setting up [a-z0-9][\w.+:-]{1,80} \(\d/ }],
  },
  {
    id: 'repository-key-expired',
    severity: 'blocker',
    message: "a package repository's key has expired",
    explain: (key) => ({
      cause: `This host's copy of the signing key${key ? ` ${key}` : ''} has expired, so apt distrusts the repository.`,
      remedy:
        "Fetch the repository's current key into the keyring that its signed-by names, then run apt-get update.",
    }),
    signs: [
      { keyword: 'EXPKEYSIG', pattern: /EXPKEYSIG (?<subject>[0-9A-F]{16})/ },
      // From Debian 13, apt verifies with sqv.
      {
        keyword: 'key is not live',
        pattern:
          /(?:Signing key on (?<subject>[0-9A-F]{40}) is (?:bad|not bound): )?The (?:primary |sub)key is not live/,
      },
    ],
  },
  {
    id: 'repository-signature-outdated',
    severity: 'blocker',
    message: 'apt refuses the format of a repository signature',
    explain: () => ({
      cause:
        'The repository is signed with a version 3 signature, which sqv, the verifier of apt from Debian 13, refuses.',
      remedy:
        'Use a repository or a mirror that has a newer signature. To accept the old format, copy /usr/share/apt/default-sequoia.config to /etc/crypto-policies/back-ends/apt-sequoia.config, and move its date for signature.v3.',
    }),
    signs: [{ keyword: 'Signature Packet v3', pattern: /Signature Packet v3 is not considered secure/ }],
  },
  {
    id: 'repository-gone',
    severity: 'blocker',
    message: 'a package repository is gone',
    explain: (url = 'a repository') => ({
      cause: `apt finds no release at ${url}.`,
      remedy:
        'Correct or remove that source. Kubernetes packages are at pkgs.k8s.io, one repository for each minor version.',
    }),
    signs: [
      {
        keyword: 'Release file',
        pattern:
          /E: The repository '{1,2}(?<subject>[^\s']{1,200})[^']{0,80}'{1,2} (?:does not have|no longer has) a Release file/,
      },
    ],
  },
] as const satisfies Rule[];
