import { readSecret } from '../config/secrets.ts';
import { type Access, inventoryPaths } from '../domain/spec.ts';
import { SshPool } from '../drivers/ssh/pool.ts';
import { quote } from '../drivers/ssh/quote.ts';

/** Throws `bad-input` if a secret or a named file cannot serve. Connects to no node. */
export function sshPoolFor(access: Access): SshPool {
  const { sshKey, sshPassphrase, sudoPassword, knownHosts } = access;
  const pool = new SshPool({
    knownHostsFile: knownHosts,
    acceptCommand: hostKeysCommand(access),
    passphrase: sshPassphrase && readSecret(sshPassphrase, '--ssh-passphrase'),
    sudoPassword: sudoPassword && readSecret(sudoPassword, '--sudo-password'),
  });
  if (sshKey !== undefined) pool.keyring.require(sshKey);
  return pool;
}

/** With every flag that decides the way to the machines, so that it works as it is pasted. */
function hostKeysCommand(access: Access): string {
  const { inventory, sshPassphrase } = access;
  const machines: [string, string | undefined][] = inventory
    ? inventoryPaths(inventory).map((path) => ['-i', path])
    : Object.entries({ '--kubeconfig': access.kubeconfig, '--context': access.context });
  const logins = Object.entries({
    '--ssh-user': access.sshUser,
    '--ssh-port': access.sshPort?.toString(),
    '--ssh-key': access.sshKey,
    '--ssh-passphrase-env': sshPassphrase && 'variable' in sshPassphrase ? sshPassphrase.variable : undefined,
    '--ssh-passphrase-file': sshPassphrase && 'file' in sshPassphrase ? sshPassphrase.file : undefined,
    '--ssh-config': access.sshConfig,
    '--known-hosts': access.knownHosts,
  });
  const flags = [...machines, ...logins].flatMap(([flag, value]) =>
    value === undefined ? [] : [flag, value],
  );
  const command = quote(['belay', 'host-keys', ...flags]);
  // An inventory's relative paths start from the folder in which it was named.
  return inventory ? `${quote(['cd', inventory.workingFolder])} && ${command}` : command;
}
