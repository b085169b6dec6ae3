// The dev server has no login on any of its seven ports. In a network namespace of its own, nobody can reach them.
import { spawnSync } from 'node:child_process';

const TRIAL_TIMEOUT_MS = 30_000;

/** The first is for root. The second is for any account, unless the system forbids it, as Ubuntu 24.04 does. */
const NAMESPACES = [['--net'], ['--user', '--map-root-user', '--net']];

/** Loopback is down in a new namespace. An ordinary account's PATH often lacks `ip`. */
const WITH_LOOPBACK = 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"';

/** The words to put before a command so that it runs in a new network namespace. None where there can be none. */
export function isolatingCommand(): string[] {
  for (const flags of NAMESPACES) {
    const words = [...flags, '--', '/bin/sh', '-c', WITH_LOOPBACK, 'sh'];
    const { status } = spawnSync('unshare', [...words, 'true'], {
      stdio: 'ignore',
      timeout: TRIAL_TIMEOUT_MS,
    });
    if (status === 0) return ['unshare', ...words];
  }
  return [];
}
