import { readSecret } from '../config/secrets.ts';
import type { Access } from '../domain/spec.ts';
import { SshPool } from '../drivers/ssh/pool.ts';
import { commandWithAccess } from './access-flags.ts';

/** Throws `bad-input` if a secret or a named file is unusable. Connects to no node. */
export function sshPoolFor(access: Access): SshPool {
  const { sshKey, sshPassphrase, sudoPassword, knownHosts, sshLoginTimeoutMs } = access;
  const pool = new SshPool(
    {
      knownHostsFile: knownHosts,
      acceptCommand: commandWithAccess(['host-keys'], access),
      passphrase: sshPassphrase && readSecret(sshPassphrase, '--ssh-passphrase'),
      sudoPassword: sudoPassword && readSecret(sudoPassword, '--sudo-password'),
    },
    sshLoginTimeoutMs === undefined ? {} : { loginTimeoutMs: sshLoginTimeoutMs },
  );
  if (sshKey !== undefined) pool.keyring.require(sshKey);
  return pool;
}
