import { readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { BaseAgent, ParsedKey } from 'ssh2';
import { BelayError } from '../../domain/errors.ts';
import { agentMayHold, SingleKeyAgent } from './agent.ts';
import { readKeyFile } from './key-file.ts';
import { quote } from './quote.ts';

/** One way to log in, with a label that is safe to show. */
export interface Identity {
  label: string;
  method: { type: 'publickey'; key: ParsedKey } | { type: 'agent'; agent: BaseAgent | string };
}

/** In the order in which to offer them. A named key is the only one. */
export function loadIdentities(keyFile?: string): Identity[] {
  const agentSocket = process.env.SSH_AUTH_SOCK;
  if (keyFile !== undefined) return [namedIdentity(keyFile, agentSocket)];
  const agent: Identity[] = agentSocket
    ? [{ label: "ssh-agent's keys", method: { type: 'agent', agent: agentSocket } }]
    : [];
  return [...agent, ...usualIdentities()];
}

function namedIdentity(path: string, agentSocket: string | undefined): Identity {
  const unusable = (reason: string, remedy: string): BelayError =>
    new BelayError('bad-input', `the SSH key ${path} ${reason}`, { id: 'ssh-key-unusable', remedy });

  const file = readKeyFile(path);
  switch (file.state) {
    case 'ready':
      return { label: path, method: { type: 'publickey', key: file.key } };
    case 'locked': {
      if (!agentSocket || !agentMayHold(file.publicKey)) {
        const add = `${agentSocket ? '' : 'eval "$(ssh-agent)" && '}${quote(['ssh-add', path])}`;
        throw unusable('has a passphrase, and no ssh-agent holds it', `run: ${add}`);
      }
      const agent = file.publicKey ? new SingleKeyAgent(agentSocket, file.publicKey) : agentSocket;
      return { label: `${path} through ssh-agent`, method: { type: 'agent', agent } };
    }
    case 'public': {
      const guess = path.endsWith('.pub') ? `, probably ${path.replace(/(-cert)?\.pub$/, '')}` : '';
      throw unusable('is a public key', `give --ssh-key the private key${guess}`);
    }
    case 'unusable':
      throw unusable(file.reason, 'give --ssh-key a readable private key, or leave it out to use ssh-agent');
  }
}

/** Keys under a passphrase are left to the agent. */
function usualIdentities(): Identity[] {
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
    .flatMap((name): Identity[] => {
      const path = join(folder, name);
      const file = readKeyFile(path);
      return file.state === 'ready' ? [{ label: path, method: { type: 'publickey', key: file.key } }] : [];
    });
}
