/** Hands the system's ssh belay's own reading of known_hosts, so that no setting of ssh's loosens the check. */
import type { Route } from '../../domain/ssh/route.ts';
import {
  findKnownKeys,
  type KnownHostsFile,
  type KnownKey,
  type KnownKeys,
  spellHost,
} from './known-hosts.ts';
import { formatPublicKey } from './public-key.ts';

export interface HostTrust {
  /** The name that a host certificate must carry, if not the address. */
  alias?: string;
  /** A known_hosts for this machine alone. */
  knownHosts: string;
  /** KnownHostsCommand. */
  command?: string;
}

/** ssh checks a certificate for one name at a time. As with keys, the name counts only where the address has no key. */
export function trustsFor(
  files: KnownHostsFile[],
  route: Route,
  command?: string,
): [HostTrust, ...HostTrust[]] {
  const { name, address, hostKeyAlias } = route;
  const { trusted } = findKnownKeys(files, route, 'all');
  const revoked = [address, name].flatMap((host) => markedFor(files, route, host, 'revoked'));
  const trustIn = (authorities: KnownKey[], alias: string | undefined): HostTrust => ({
    alias,
    knownHosts:
      linesOf('', trusted) + linesOf('@cert-authority ', authorities) + linesOf('@revoked ', revoked),
    command: trusted.length === 0 ? command : undefined,
  });

  const byAddress = trustIn(markedFor(files, route, address, 'authorities'), hostKeyAlias);
  const ofName = markedFor(files, route, name, 'authorities');
  const countsName =
    ofName.length > 0 &&
    hostKeyAlias === undefined &&
    name !== address &&
    !trusted.some(({ host }) => host === spellHost(route));
  return countsName ? [byAddress, trustIn(ofName, name)] : [byAddress];
}

export function authoritiesFor(files: KnownHostsFile[], route: Route): KnownKey[] {
  return [route.address, route.name].flatMap((host) => markedFor(files, route, host, 'authorities'));
}

/** As in ssh, an authority that is listed with no port counts for every port. */
function markedFor(files: KnownHostsFile[], route: Route, host: string, kind: keyof KnownKeys): KnownKey[] {
  return [...new Set([route.port, 22])].flatMap(
    (port) => findKnownKeys(files, { ...route, name: host, address: host, port }, 'marked')[kind],
  );
}

function linesOf(marker: string, entries: KnownKey[]): string {
  return entries.map(({ key }) => `${marker}* ${formatPublicKey(key)}\n`).join('');
}
