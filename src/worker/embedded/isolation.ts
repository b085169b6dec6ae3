// The dev server has no login on any of its seven ports, so it runs in its own network namespace.
import { spawnSync } from 'node:child_process';
import { BelayError } from '../../domain/errors.ts';

const TRIAL_TIMEOUT_MS = 30_000;
const NOT_FOUND = 127;

/** `unshare` flags to try: first for root, then for any account (which Ubuntu 24.04, for one, forbids). */
const NAMESPACES = [['--net'], ['--user', '--map-root-user', '--net']];

/** Loopback is down in a new namespace. An ordinary account's PATH often lacks `ip`. */
const WITH_LOOPBACK = 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"';

/** The prefix that runs a command in a new network namespace. Empty if the system allows no such namespace. */
export function isolatingCommand(): string[] {
  if (process.platform !== 'linux') return [];
  for (const flags of NAMESPACES) {
    const words = [...flags, '--', '/bin/sh', '-c', WITH_LOOPBACK, 'sh'];
    const { status, error, stderr } = spawnSync('unshare', [...words, 'true'], {
      encoding: 'utf8',
      timeout: TRIAL_TIMEOUT_MS,
    });
    if (status === 0) return ['unshare', ...words];
    // Go on without a namespace only if the system refused it. A missing program or a timeout is an error.
    if (!error && status !== NOT_FOUND) continue;
    throw new BelayError(
      'blocked',
      'cannot test whether the embedded Temporal server can have its own network',
      {
        seen: [error?.message ?? stderr.trim()],
        remedy: 'It needs `unshare` on PATH, and `ip`. Install util-linux and iproute2 (iproute on Red Hat).',
      },
    );
  }
  return [];
}
