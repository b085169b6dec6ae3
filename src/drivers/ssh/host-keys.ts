import type { ServerHostKeyAlgorithm } from 'ssh2';
import { BelayError } from '../../domain/errors.ts';
import { groupedBy } from '../../domain/group-by.ts';
import type { Route } from '../../domain/ssh/route.ts';
import { authoritiesFor, type HostTrust, trustsFor } from './host-trust.ts';
import { KnownHostsFiles } from './known-hosts-files.ts';
import {
  findKnownKeys,
  spellHost,
  type KnownHostsFile,
  type KnownKey,
  type KnownKeys,
} from './known-hosts.ts';
import { labelOf } from './labels.ts';
import { fingerprintOf, formatPublicKey, typeOf, type PublicKey } from './public-key.ts';
import { quote } from './quote.ts';

/** In order of preference, each with the type of key that it uses. */
const ALGORITHMS: readonly (readonly [ServerHostKeyAlgorithm, string])[] = [
  ['ssh-ed25519', 'ssh-ed25519'],
  ['ecdsa-sha2-nistp256', 'ecdsa-sha2-nistp256'],
  ['ecdsa-sha2-nistp384', 'ecdsa-sha2-nistp384'],
  ['ecdsa-sha2-nistp521', 'ecdsa-sha2-nistp521'],
  ['rsa-sha2-512', 'ssh-rsa'],
  ['rsa-sha2-256', 'ssh-rsa'],
  ['ssh-rsa', 'ssh-rsa'],
];

export interface HostKeyCheck {
  algorithms: ServerHostKeyAlgorithm[];
  /** Why the key must be refused, or nothing if it is trusted. */
  problemWith(key: PublicKey): BelayError | undefined;
}

/** A key that a machine showed, and the file in which it would be listed. */
export interface ShownKey {
  route: Route;
  key: PublicKey;
  file: string;
}

/** known_hosts has no key at all for the machine. Only such a key may be added. */
export class UnknownHostKey extends BelayError {
  constructor(
    readonly shown: ShownKey,
    message: string,
    remedy: string,
  ) {
    super('denied', message, { id: 'ssh-host-key-unknown', remedy });
  }
}

/** known_hosts has a key of a type that belay did not ask the machine for. The next attempt asks for that type. */
export class OtherTypeKnown extends BelayError {}

/** Decides which host keys to trust. */
export class HostKeys {
  readonly #files: KnownHostsFiles;
  readonly #acceptCommand: string;
  /** The known key types of each host, cached after a slow search of all hashed entries. */
  readonly #searchedTypes = new Map<string, string[]>();

  constructor(namedFile?: string, acceptCommand = 'belay host-keys') {
    this.#files = new KnownHostsFiles(namedFile);
    this.#acceptCommand = acceptCommand;
  }

  checkFor(route: Route): HostKeyCheck {
    const files = this.#files.filesOf(route);
    const host = spellHost(route);
    const askedTypes = this.#searchedTypes.get(host) ?? typesOf(findKnownKeys(files, route, 'none'));
    return {
      algorithms: algorithmsFor(askedTypes, files),
      problemWith: (key) => {
        const listed = findKnownKeys(files, route, { withKey: key });
        const isListed = listed.trusted.some((entry) => entry.host === host && entry.key.equals(key));
        const known = isListed ? listed : findKnownKeys(files, route, 'all');
        const problem = this.#problemWith({ route, key, file: this.#files.ownFileOf(route) }, known);
        if (!problem) return undefined;

        const types = typesOf(known);
        this.#searchedTypes.set(host, types);
        const mayHaveKnownKey = types.length > 0 && types.join() !== askedTypes.join();
        return mayHaveKnownKey ? new OtherTypeKnown('denied', problem.message, problem.details) : problem;
      },
    };
  }

  /** For the system's ssh, in the order in which to try them. */
  trustsFor(route: Route): [HostTrust, ...HostTrust[]] {
    return trustsFor(this.#files.filesOf(route), route, this.#commandOf(route));
  }

  /** Whether a certificate or a command may vouch for a key that known_hosts does not list. */
  hasOtherTrust(route: Route): boolean {
    return (
      this.#commandOf(route) !== undefined || authoritiesFor(this.#files.filesOf(route), route).length > 0
    );
  }

  hasOnlyAuthority(route: Route): boolean {
    const files = this.#files.filesOf(route);
    return authoritiesFor(files, route).length > 0 && findKnownKeys(files, route, 'all').trusted.length === 0;
  }

  /** Adds all these keys to known_hosts, or none: it throws if one now conflicts with an entry there. */
  add(keys: ShownKey[]): void {
    const missing = keys.filter(({ route, key }) => {
      const problem = this.checkFor(route).problemWith(key);
      if (problem && !(problem instanceof UnknownHostKey)) throw problem;
      return problem !== undefined;
    });
    for (const [file, own] of groupedBy(missing, ({ file }) => file)) {
      const lines = own.map(({ route, key }) => `${spellHost(route)} ${formatPublicKey(key)}`);
      this.#files.append(file, lines);
    }
  }

  #commandOf(route: Route): string | undefined {
    return this.#files.isNamed ? undefined : route.systemSsh?.knownHostsCommand;
  }

  #problemWith(shown: ShownKey, known: KnownKeys): BelayError | undefined {
    const { route, key, file } = shown;
    const subject = `the host key of ${labelOf(route)} (${typeOf(key)} ${fingerprintOf(key)})`;
    const changed = (verdict: string, remedy: string): BelayError =>
      new BelayError('denied', `${subject} ${verdict}`, { id: 'ssh-host-key-changed', remedy });

    const revocation = known.revoked.find((entry) => entry.key.equals(key));
    if (revocation) {
      const remedy = 'give the machine new host keys, and list those in known_hosts';
      return changed(`is revoked at ${placeOf(revocation)}`, remedy);
    }
    if (known.trusted.some((entry) => entry.key.equals(key))) return undefined;

    const [previous] = known.trusted;
    if (previous) {
      const forget = quote(['ssh-keygen', '-R', previous.host, '-f', previous.path]);
      return changed(
        `is not the one at ${placeOf(previous)} (${fingerprintOf(previous.key)})`,
        'the machine was reinstalled, or another answers in its place; ' +
          `check that \`${fingerprintCommand(key)}\` on the machine's console prints this fingerprint, ` +
          `and only then run: ${forget} && ${this.#acceptCommand}`,
      );
    }
    const [authority] = authoritiesFor(this.#files.filesOf(route), route);
    const verdict = authority
      ? `is not in ${file}, and no certificate from the authority at ${placeOf(authority)} was accepted for it`
      : `is not in ${file}`;
    const remedy = `to check and add all unknown host keys, run: ${this.#acceptCommand}`;
    return new UnknownHostKey(shown, `${subject} ${verdict}`, remedy);
  }
}

function typesOf({ trusted, revoked }: KnownKeys): string[] {
  const valid = trusted.filter(({ key }) => !revoked.some((entry) => entry.key.equals(key)));
  return [...new Set(valid.map(({ key }) => typeOf(key)))];
}

/**
 * The client's order decides, so a server that has a key of a known type must show that one. Among the
 * other types, the commonest in hashed entries is the likeliest to be known for this machine.
 */
function algorithmsFor(knownTypes: string[], files: KnownHostsFile[]): ServerHostKeyAlgorithm[] {
  const counts = files.flatMap(({ hashedTypes }) => hashedTypes);
  const countOf = (wanted: string): number =>
    counts.reduce((sum, [type, count]) => sum + (type === wanted ? count : 0), 0);
  const known = ALGORITHMS.filter(([, type]) => knownTypes.includes(type));
  const likely = ALGORITHMS.toSorted(([, a], [, b]) => countOf(b) - countOf(a));
  return [...new Set([...known, ...likely])].map(([algorithm]) => algorithm);
}

function placeOf({ path, line }: KnownKey): string {
  return `${path}:${line}`;
}

function fingerprintCommand(key: PublicKey): string {
  const family = /ed25519|ecdsa/.exec(typeOf(key))?.[0] ?? 'rsa';
  return `ssh-keygen -lf /etc/ssh/ssh_host_${family}_key.pub`;
}
