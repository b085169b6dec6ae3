import { spawnSync } from 'node:child_process';

import { quote } from '../problems.ts';
import { refuseAt } from './options.ts';

const TIMEOUT_MS = 60_000;

/** Asks ssh what CanonicalizeHostname makes of a name. `ssh -G` looks it up in DNS, and connects to nothing. */
export function canonicalName(name: string, options: string[], where: string): string {
  const given = ['CanonicalizeHostname=always', ...options].flatMap((option) => ['-o', option]);
  const { stdout, error } = spawnSync('ssh', ['-G', '-F', '/dev/null', ...given, '--', name], {
    encoding: 'utf8',
    timeout: TIMEOUT_MS,
    killSignal: 'SIGKILL',
  });
  return (
    (error ? undefined : /^hostname (\S+)$/m.exec(stdout)?.[1]) ??
    refuseAt(
      where,
      `ssh -G gives no canonical name for ${quote(name)}`,
      "Check that OpenSSH's client is installed and that the name resolves, or write the name in full.",
    )
  );
}
