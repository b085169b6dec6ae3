import { spawnSync } from 'node:child_process';
import ssh2, { type IdentityCallback, type ParsedKey } from 'ssh2';
import { parsePublicKey, type PublicKey } from './public-key.ts';

const LIST_TIMEOUT_MS = 5000;

/** An ssh-agent narrowed to one key, so that its other keys do not use up sshd's MaxAuthTries. */
export class SingleKeyAgent extends ssh2.OpenSSHAgent {
  readonly #key: PublicKey;

  constructor(socketPath: string, key: PublicKey) {
    super(socketPath);
    this.#key = key;
  }

  override getIdentities(callback: IdentityCallback<ParsedKey>): void {
    super.getIdentities((error, keys) => {
      const held = (keys ?? []) as ParsedKey[];
      callback(
        error,
        held.filter((key) => key.getPublicSSH().equals(this.#key)),
      );
    });
  }
}

/** Asks ssh-add synchronously whether the agent holds the key. If ssh-add cannot run, assumes that it does. */
export function agentMayHold(socket: string, key: PublicKey | undefined): boolean {
  const env = { ...process.env, SSH_AUTH_SOCK: socket };
  const listing = spawnSync('ssh-add', ['-L'], { env, encoding: 'utf8', timeout: LIST_TIMEOUT_MS });
  if (listing.error) return true;
  const held = listing.stdout.split('\n').flatMap((line) => parsePublicKey(line) ?? []);
  return held.some((candidate) => key === undefined || candidate.equals(key));
}
