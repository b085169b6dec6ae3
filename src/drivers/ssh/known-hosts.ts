import { createHmac } from 'node:crypto';
import { parsePublicKey, type PublicKey } from './public-key.ts';
import type { Target } from './target.ts';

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

const ENTRY = /^(?:(?<marker>@\S+)\s+)?(?<hosts>[^#\s]\S*)\s+(?<key>.+)$/;

export function spellHost(host: string, port: number): string {
  return (port === 22 ? host : `[${host}]:${port}`).toLowerCase();
}

/** Lines that cannot be read are passed over, as OpenSSH does. */
export function findKnownKeys(
  files: readonly KnownHostsFile[],
  target: Pick<Target, 'name' | 'address' | 'port'>,
): KnownKeys {
  const address = spellHost(target.address, target.port);
  const spellings = [...new Set([address, spellHost(target.name, target.port)])];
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

/** The first spelling that the field matches. A negation of either spelling excludes the machine. */
function matchHosts(field: string, spellings: readonly string[]): string | undefined {
  if (field.startsWith('|')) return spellings.find((host) => matchesHash(field, host));
  const patterns = field.toLowerCase().split(',');
  const excluded = patterns.some(
    (pattern) => pattern.startsWith('!') && spellings.some((host) => matchesPattern(pattern.slice(1), host)),
  );
  if (excluded) return undefined;
  return spellings.find((host) => patterns.some((pattern) => matchesPattern(pattern, host)));
}

function matchesHash(field: string, host: string): boolean {
  const [, version, salt = '', hash] = field.split('|');
  if (version !== '1') return false;
  return createHmac('sha1', Buffer.from(salt, 'base64')).update(host).digest('base64') === hash;
}

function matchesPattern(pattern: string, host: string): boolean {
  if (!/[*?]/.test(pattern)) return pattern === host;
  const expression = pattern
    .replace(/[.+^${}()|[\]\\]/g, '\\$&')
    .replace(/\*+/g, '.*')
    .replaceAll('?', '.');
  return new RegExp(`^${expression}$`).test(host);
}
