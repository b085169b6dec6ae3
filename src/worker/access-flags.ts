import { DISTRIBUTION_PROGRAMS } from '../domain/distributions/settings.ts';
import type { SecretSource } from '../domain/integrations/integrations.ts';
import { pasteable } from '../domain/pasteable.ts';
import { inventoryPaths, type Access } from '../domain/spec.ts';

type Flag = [name: string, value: string | number | undefined];

/** A line for a shell: the command, with the flags that make it reach this cluster. */
export function commandWithAccess(words: [command: string, ...string[]], access: Access): string {
  const line = ['belay', ...words, ...flagsOf(access, words[0])].map(pasteable).join(' ');
  // An inventory's relative paths resolve against the folder in which belay first ran.
  const folder = access.inventory?.workingFolder ?? process.cwd();
  return folder === process.cwd() ? line : `cd ${pasteable(folder)} && ${line}`;
}

function flagsOf(access: Access, command: string): string[] {
  const programs = command === 'upgrade' || command === 'plan' ? DISTRIBUTION_PROGRAMS : [];
  const flags: Flag[] = [
    ['--kubeconfig', access.kubeconfig],
    ['--context', access.context],
    ...(access.inventory ? inventoryPaths(access.inventory) : []).map((path): Flag => ['-i', path]),
    ['--ssh-user', access.sshUser],
    ['--ssh-port', access.sshPort],
    ['--ssh-key', access.sshKey],
    ...secretFlag('--ssh-passphrase', access.sshPassphrase),
    ['--ssh-config', access.sshConfig],
    ['--known-hosts', access.knownHosts],
    ['--ssh-login-timeout', access.sshLoginTimeoutMs && `${access.sshLoginTimeoutMs / 1000}s`],
    ...secretFlag('--sudo-password', access.sudoPassword),
    ['--mirror', access.mirror],
    ['--checksums', access.checksums],
    ...programs.map(({ key }): Flag => [`--${key}`, access[key]]),
  ];
  return flags.flatMap(([name, value]) => (value === undefined ? [] : [name, String(value)]));
}

function secretFlag(stem: string, source: SecretSource | undefined): Flag[] {
  if (!source) return [];
  return ['variable' in source ? [`${stem}-env`, source.variable] : [`${stem}-file`, source.file]];
}
