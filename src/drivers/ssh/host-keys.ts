import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { ServerHostKeyAlgorithm } from 'ssh2';
import { BelayError } from '../../domain/errors.ts';
import type { FindingId } from '../../domain/findings/index.ts';
import type { Route } from '../../domain/route.ts';
import { whyUnreadable } from './file-errors.ts';
import {
  findKnownKeys,
  spellHost,
  type KnownHostsFile,
  type KnownKey,
  type KnownKeys,
} from './known-hosts.ts';
import { fingerprintOf, formatPublicKey, typeOf, type PublicKey } from './public-key.ts';
import { readSmallFile } from './small-file.ts';
import { quote } from './quote.ts';
import { labelOf } from './labels.ts';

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

const MAX_FILE_MIB = 64;

export interface HostKeyCheck {
  algorithms: ServerHostKeyAlgorithm[];
  /** Why the key must be refused, or nothing if it is trusted. */
  objectionTo(key: PublicKey): BelayError | undefined;
}

/** Decides which host keys to trust. It never writes to known_hosts: a person does. */
export class HostKeys {
  readonly #namedFile: string | undefined;

  constructor(namedFile?: string) {
    this.#namedFile = namedFile;
    if (namedFile === undefined) return;
    try {
      readSmallFile(namedFile, MAX_FILE_MIB);
    } catch (error) {
      throw new BelayError('bad-input', `the known_hosts file ${namedFile} ${whyUnreadable(error)}`, {
        id: 'ssh-known-hosts-unusable',
        remedy: "give --known-hosts a readable file that lists the nodes' host keys",
      });
    }
  }

  /** Reads the files afresh, so that a key accepted during an upgrade counts. */
  async checkFor(route: Route): Promise<HostKeyCheck> {
    const known = findKnownKeys(await this.#read(route), route);
    return {
      algorithms: algorithmsFor(known),
      objectionTo: (key) => objectionTo(key, known, route, this.#namedFile ?? userFilesOf(route)[0]),
    };
  }

  async #read(route: Route): Promise<KnownHostsFile[]> {
    const read = async (path: string): Promise<KnownHostsFile> => ({
      path,
      text: await readFile(path, 'utf8'),
    });
    if (this.#namedFile === undefined) {
      const results = await Promise.allSettled([...userFilesOf(route), '/etc/ssh/ssh_known_hosts'].map(read));
      return results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
    }
    try {
      return [await read(this.#namedFile)];
    } catch (error) {
      throw new BelayError(
        'denied',
        `cannot check the host key of ${labelOf(route)}: ${this.#namedFile} ${whyUnreadable(error)}`,
        { id: 'ssh-host-key-unknown', remedy: `put ${this.#namedFile} back` },
      );
    }
  }
}

function userFilesOf({ knownHostsFiles = [] }: Route): [string, ...string[]] {
  const [first = join(homedir(), '.ssh', 'known_hosts'), ...others] = knownHostsFiles;
  return [first, ...others];
}

/**
 * The client's order decides, so a server that has a key of a known type must show that one. The other
 * types follow only so that a server with none can be refused with a fingerprint.
 */
function algorithmsFor({ trusted, revoked }: KnownKeys): ServerHostKeyAlgorithm[] {
  const valid = trusted.filter(({ key }) => !revoked.some((entry) => entry.key.equals(key)));
  const knownTypes = new Set(valid.map(({ key }) => typeOf(key)));
  const known = ALGORITHMS.filter(([, type]) => knownTypes.has(type));
  return [...new Set([...known, ...ALGORITHMS])].map(([algorithm]) => algorithm);
}

function objectionTo(
  key: PublicKey,
  known: KnownKeys,
  route: Route,
  userFile: string,
): BelayError | undefined {
  const refuse = (id: FindingId, verdict: string, remedy: string): BelayError =>
    new BelayError(
      'denied',
      `the host key of ${labelOf(route)} (${typeOf(key)} ${fingerprintOf(key)}) ${verdict}`,
      { id, remedy },
    );

  const revocation = known.revoked.find((entry) => entry.key.equals(key));
  if (revocation) {
    const remedy = 'give the machine new host keys, and list those in known_hosts';
    return refuse('ssh-host-key-changed', `is revoked at ${placeOf(revocation)}`, remedy);
  }
  if (known.trusted.some((entry) => entry.key.equals(key))) return undefined;

  const check = `check that \`${fingerprintCommand(key)}\` on the machine's console prints this fingerprint`;
  const accept = acceptCommand(key, route, userFile);
  const [previous] = known.trusted;
  if (previous) {
    const forget = quote(['ssh-keygen', '-R', previous.host, '-f', previous.path]);
    return refuse(
      'ssh-host-key-changed',
      `is not the one at ${placeOf(previous)} (${fingerprintOf(previous.key)})`,
      `the machine was reinstalled, or another answers in its place; ${check}, and only then run: ${forget} && ${accept}`,
    );
  }
  const [authority] = known.authorities;
  const verdict = authority
    ? `is covered only by @cert-authority at ${placeOf(authority)}, and belay does not support host certificates`
    : `is not in ${userFile}`;
  return refuse('ssh-host-key-unknown', verdict, `${check}, then run: ${accept}`);
}

function placeOf({ path, line }: KnownKey): string {
  return `${path}:${line}`;
}

function fingerprintCommand(key: PublicKey): string {
  const family = /ed25519|ecdsa/.exec(typeOf(key))?.[0] ?? 'rsa';
  return `ssh-keygen -lf /etc/ssh/ssh_host_${family}_key.pub`;
}

/** Adds the very key whose fingerprint was checked, where ssh-keyscan would ask the network again. */
function acceptCommand(key: PublicKey, route: Route, file: string): string {
  const entry = `${spellHost(route)} ${formatPublicKey(key)}`;
  // The first newline is for a file whose last line has none.
  const append = `printf '\\n%s\\n' ${quote([entry])} >> ${quote([file])}`;
  return existsSync(dirname(file)) ? append : `${quote(['mkdir', '-m', '700', dirname(file)])} && ${append}`;
}
