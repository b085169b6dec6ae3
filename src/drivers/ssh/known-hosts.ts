import { createHmac } from 'node:crypto';
import { groupedBy } from '../../domain/group-by.ts';
import { matchHostPatterns } from '../../domain/ssh/host-patterns.ts';
import type { Route } from '../../domain/ssh/route.ts';
import { parsePublicKey, typeOf, type PublicKey } from './public-key.ts';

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

interface Entry {
  marker: string | undefined;
  hosts: string;
  key: PublicKey;
  line: number;
}

/** Which hashed entries to look at. Each costs an HMAC, since each has a salt of its own. */
export type Hashed = 'all' | 'none' | 'marked' | { withKey: PublicKey };

const ENTRY = /^(?:(?<marker>@\S+)\s+)?(?<hosts>[^#\s]\S*)\s+(?<key>.+)$/s;

type Machine = Pick<Route, 'name' | 'address' | 'port' | 'hostKeyAlias'>;

/** One file, parsed and indexed. Lines that cannot be read are passed over, as OpenSSH does. */
export class KnownHostsFile {
  /** The types of key in its hashed entries, each with their number. */
  readonly hashedTypes: [type: string, count: number][];
  readonly #byHost: Map<string, { entry: Entry }[]>;
  readonly #withWildcards: Entry[];
  readonly #hashed: Entry[];
  readonly #hashedWithMarker: Entry[];
  readonly #hashedByKey: Map<string, Entry[]>;
  readonly #hashedByHost = new Map<string, Entry[]>();

  constructor(
    readonly path: string,
    text: string,
  ) {
    const entries = text.split(/\r\n?|\n/).flatMap(entryOf);
    const plain = entries.filter(({ hosts }) => !hosts.startsWith('|'));
    const mentions = plain.flatMap((entry) => patternsOf(entry).map((host) => ({ host, entry })));
    this.#byHost = groupedBy(mentions, ({ host }) => host);
    this.#withWildcards = plain.filter(({ hosts }) => /[*?]/.test(hosts));
    this.#hashed = entries.filter(({ hosts }) => hosts.startsWith('|'));
    this.#hashedWithMarker = this.#hashed.filter(({ marker }) => marker !== undefined);
    this.#hashedByKey = groupedBy(this.#hashed, ({ key }) => key.toString('base64'));
    const byType = groupedBy(this.#hashed, ({ key }) => typeOf(key));
    this.hashedTypes = [...byType].map(([type, { length }]) => [type, length]);
  }

  /** In the file's order, each with the first spelling that it matches. */
  entriesFor(spellings: readonly string[], hashed: Hashed): (Entry & { host: string })[] {
    const named = spellings.flatMap((host) => this.#byHost.get(host) ?? []).map(({ entry }) => entry);
    const plain = [...new Set([...named, ...this.#withWildcards])].flatMap((entry) => {
      const host = matchHostPatterns(patternsOf(entry), spellings);
      return host === undefined ? [] : [{ ...entry, host }];
    });
    const hidden = spellings.flatMap((host) =>
      this.#hashedFor(host, hashed).map((entry) => ({ ...entry, host })),
    );
    return [...plain, ...hidden].sort((a, b) => a.line - b.line);
  }

  #hashedFor(host: string, hashed: Hashed): Entry[] {
    const matches = ({ hosts }: Entry): boolean => matchesHash(hosts, host);
    if (hashed === 'none') return [];
    if (hashed === 'marked') return this.#hashedWithMarker.filter(matches);
    if (hashed !== 'all')
      return this.#hashedByKey.get(hashed.withKey.toString('base64'))?.filter(matches) ?? [];
    const entries = this.#hashedByHost.get(host) ?? this.#hashed.filter(matches);
    this.#hashedByHost.set(host, entries);
    return entries;
  }
}

export function spellHost({ address, port, hostKeyAlias }: Machine): string {
  return (hostKeyAlias ?? (port === 22 ? address : `[${address}]:${port}`)).toLowerCase();
}

export function findKnownKeys(files: readonly KnownHostsFile[], machine: Machine, hashed: Hashed): KnownKeys {
  const address = spellHost(machine);
  const spellings = [...new Set([address, spellHost({ ...machine, address: machine.name })])];
  const found: KnownKeys = { trusted: [], revoked: [], authorities: [] };

  for (const file of files) {
    for (const { marker, key, host, line } of file.entriesFor(spellings, hashed)) {
      const entry = { key, host, path: file.path, line };
      if (marker === undefined) found.trusted.push(entry);
      if (marker === '@revoked') found.revoked.push(entry);
      if (marker === '@cert-authority') found.authorities.push(entry);
    }
  }

  // We dial the address, so its entries decide. The name counts only where the address has none.
  const byAddress = found.trusted.filter(({ host }) => host === address);
  return byAddress.length > 0 ? { ...found, trusted: byAddress } : found;
}

function entryOf(content: string, index: number): Entry[] {
  // trim() takes a byte order mark too.
  const { marker, hosts, key: keyText = '' } = ENTRY.exec(content.trim())?.groups ?? {};
  const key = parsePublicKey(keyText);
  return hosts && key ? [{ marker, hosts, key, line: index + 1 }] : [];
}

function patternsOf({ hosts }: Entry): string[] {
  return hosts.toLowerCase().split(',');
}

function matchesHash(field: string, host: string): boolean {
  const [, version, salt = '', hash] = field.split('|');
  if (version !== '1') return false;
  return createHmac('sha1', Buffer.from(salt, 'base64')).update(host).digest('base64') === hash;
}
