/** What `Match localnetwork` and `Match version` ask about. */
import { spawnSync } from 'node:child_process';
import { BlockList, isIP } from 'node:net';
import { networkInterfaces } from 'node:os';

import { quote } from '../problems.ts';
import { refuseAt } from './options.ts';

const TIMEOUT_MS = 10_000;

export function isOnNetwork(networks: string[], where: string): boolean {
  const list = new BlockList();
  for (const network of networks) {
    const [, address = '', bits] = /^([^/]+)(?:\/(\d+))?$/.exec(network) ?? [];
    const most = isIP(address) === 4 ? 32 : 128;
    if (isIP(address) === 0 || Number(bits) > most) {
      refuseAt(where, `${quote(network)} is no network`, 'Write it as in 192.0.2.0/24.');
    }
    list.addSubnet(address, Number(bits ?? most), familyOf(address));
  }
  return Object.values(networkInterfaces()).some((addresses = []) =>
    addresses.some(({ address }) => list.check(address, familyOf(address))),
  );
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIP(address) === 4 ? 'ipv4' : 'ipv6';
}

/** Of the ssh on PATH, such as `OpenSSH_10.0p2`. Undefined if there is none. */
export function sshVersion(where: string): string | undefined {
  const { error, status, stderr } = spawnSync('ssh', ['-V'], {
    encoding: 'utf8',
    timeout: TIMEOUT_MS,
    killSignal: 'SIGKILL',
  });
  if (error && 'code' in error && error.code === 'ENOENT') return undefined;
  return (
    (status === 0 ? /^OpenSSH_[^\s,]+/m.exec(stderr)?.[0] : undefined) ??
    refuseAt(where, 'ssh -V gives no version for Match version', 'Give --ssh-config a file without it.')
  );
}
