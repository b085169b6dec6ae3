import { createHmac } from 'node:crypto';
import { matchHostPatterns } from '../../domain/host-patterns.ts';
import type { Route } from '../../domain/route.ts';
import { parsePublicKey, type PublicKey } from './public-key.ts';

export interface KnownHostsFile {
  path: string;
  text: string;
}

export interface KnownKey {
  key: PublicKey;
  /** The address or name that the entry matched, as known_hosts spells it. */
  host: string;
  path: string;
  line: number;
}

/** What known_hosts says about one machine. */
export interface KnownKeys {
  trusted: KnownKey[];
  revoked: KnownKey[];
  authorities: KnownKey[];
}

const ENTRY = /^(?:(?<marker>@\S+)\s+)?(?<hosts>[^#\s]\S*)\s+(?<key>.+)$/s;

type Machine = Pick<Route, 'name' | 'address' | 'port' | 'hostKeyAlias'>;

export function spellHost({ address, port, hostKeyAlias }: Machine): string {
  return (hostKeyAlias ?? (port === 22 ? address : `[${address}]:${port}`)).toLowerCase();
}

/** Lines that cannot be read are passed over, as OpenSSH does. */
export function findKnownKeys(files: readonly KnownHostsFile[], machine: Machine): KnownKeys {
  const address = spellHost(machine);
  const spellings = [...new Set([address, spellHost({ ...machine, address: machine.name })])];
  const found: KnownKeys = { trusted: [], revoked: [], authorities: [] };

  for (const { path, text } of files) {
    text.split(/\r\n?|\n/).forEach((content, index) => {
      // trim() takes a byte order mark too.
      const { marker, hosts, key: keyText = '' } = ENTRY.exec(content.trim())?.groups ?? {};
      const host = hosts && matchHosts(hosts, spellings);
      const key = host && parsePublicKey(keyText);
      if (!host || !key) return;
      const entry = { key, host, path, line: index + 1 };
      if (marker === undefined) found.trusted.push(entry);
      if (marker === '@revoked') found.revoked.push(entry);
      if (marker === '@cert-authority') found.authorities.push(entry);
    });
  }

  // We dial the address, so its entries decide. The name counts only where the address has none.
  const byAddress = found.trusted.filter(({ host }) => host === address);
  return byAddress.length > 0 ? { ...found, trusted: byAddress } : found;
}

/** The first spelling that the field matches. */
function matchHosts(field: string, spellings: readonly string[]): string | undefined {
  if (field.startsWith('|')) return spellings.find((host) => matchesHash(field, host));
  return matchHostPatterns(field.toLowerCase().split(','), spellings);
}

function matchesHash(field: string, host: string): boolean {
  const [, version, salt = '', hash] = field.split('|');
  if (version !== '1') return false;
  return createHmac('sha1', Buffer.from(salt, 'base64')).update(host).digest('base64') === hash;
}
