import { readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { BaseAgent, ParsedKey } from 'ssh2';
import { BelayError } from '../../domain/errors.ts';
import type { Route } from '../../domain/route.ts';
import { agentMayHold, SingleKeyAgent } from './agent.ts';
import { readKeyFile, type KeyFile } from './key-file.ts';
import { quote } from './quote.ts';

/** One way to log in, with a label that is safe to show. */
export interface Identity {
  label: string;
  method: { type: 'publickey'; key: ParsedKey } | { type: 'agent'; agent: BaseAgent | string };
}

/** Reads each key once: thousands of nodes share it, and a passphrase is slow by design. */
export class Keyring {
  readonly #passphrase: string | undefined;
  readonly #agentSocket: string;
  readonly #withOtherAgents = new Map<string, Keyring>();
  readonly #keys = new Map<string, { file: KeyFile; identity: Identity | undefined }>();
  readonly #usualPaths = usualPaths();

  constructor(passphrase?: string, agentSocket = process.env.SSH_AUTH_SOCK ?? '') {
    this.#passphrase = passphrase;
    this.#agentSocket = agentSocket;
  }

  /** The keyring for a machine whose ssh_config may name another agent. */
  withAgentOf({ agentSocket = this.#agentSocket }: Route): Keyring {
    if (agentSocket === this.#agentSocket) return this;
    const keyring = this.#withOtherAgents.get(agentSocket) ?? new Keyring(this.#passphrase, agentSocket);
    this.#withOtherAgents.set(agentSocket, keyring);
    return keyring;
  }

  /** In the order in which to offer them. */
  identitiesFor({ namedKey, keyFiles, keyFilesOnly }: Route): Identity[] {
    if (namedKey !== undefined) return [this.require(namedKey)];
    const listed = keyFiles.flatMap(
      (path) => this.#open(path).identity ?? this.#open(`${path}.pub`).identity ?? [],
    );
    if (keyFilesOnly && keyFiles.length > 0) return listed;

    const socket = this.#agentSocket;
    const agent: Identity[] = socket
      ? [{ label: "ssh-agent's keys", method: { type: 'agent', agent: socket } }]
      : [];
    const usual = this.#usualPaths
      .flatMap((path) => this.#open(path).identity ?? [])
      .filter(({ method }) => method.type === 'publickey');
    return [...new Set([...listed, ...agent, ...usual])];
  }

  /** Throws `bad-input` if the key cannot serve. */
  require(path: string): Identity {
    const { file, identity } = this.#open(path);
    if (identity && file.state !== 'public') return identity;
    const [reason, remedy] = this.#explain(path, file);
    throw new BelayError('bad-input', `the SSH key ${path} ${reason}`, { id: 'ssh-key-unusable', remedy });
  }

  #open(path: string): { file: KeyFile; identity: Identity | undefined } {
    let key = this.#keys.get(path);
    if (!key) {
      const file = readKeyFile(path, this.#passphrase);
      key = { file, identity: this.#identityOf(path, file) };
      this.#keys.set(path, key);
    }
    return key;
  }

  #identityOf(path: string, file: KeyFile): Identity | undefined {
    if (file.state === 'ready') return { label: path, method: { type: 'publickey', key: file.key } };
    const socket = this.#agentSocket;
    // A public key picks one of the agent's, as it does for ssh.
    if (file.state === 'unusable' || !socket || !agentMayHold(socket, file.publicKey)) return undefined;
    const agent = file.publicKey ? new SingleKeyAgent(socket, file.publicKey) : socket;
    return { label: `${path} through ssh-agent`, method: { type: 'agent', agent } };
  }

  #explain(path: string, file: KeyFile): [reason: string, remedy: string] {
    if (file.state === 'unusable') {
      return [file.reason, 'give --ssh-key a readable private key, or leave it out to use ssh-agent'];
    }
    if (file.state === 'public') {
      const guess = path.endsWith('.pub') ? `, probably ${path.replace(/(-cert)?\.pub$/, '')}` : '';
      return ['is a public key', `give --ssh-key the private key${guess}`];
    }
    const add = `${this.#agentSocket ? '' : 'eval "$(ssh-agent)" && '}${quote(['ssh-add', path])}`;
    return this.#passphrase === undefined
      ? [
          'has a passphrase, and no ssh-agent holds it',
          `give it with --ssh-passphrase-env or --ssh-passphrase-file, or run: ${add}`,
        ]
      : ['does not open with the passphrase given', `correct the passphrase, or run: ${add}`];
  }
}

function usualPaths(): string[] {
  const folder = join(homedir(), '.ssh');
  let names: string[];
  try {
    names = readdirSync(folder);
  } catch {
    return [];
  }
  // sshd hangs up after six tries, so the names that ssh itself would try go first.
  const rank = (name: string): number => (/^id_(ed25519|ecdsa|rsa)$/.test(name) ? 0 : 1);
  return names
    .filter((name) => name.startsWith('id_') && !name.endsWith('.pub'))
    .sort((a, b) => rank(a) - rank(b) || a.localeCompare(b))
    .map((name) => join(folder, name));
}
