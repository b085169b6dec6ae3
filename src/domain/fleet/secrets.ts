/** Keeps each cluster's secrets from the steps of the others. */
import { secretsOf, type SecretSource } from '../integrations/integrations.ts';
import type { Access } from '../spec.ts';
import type { Fleet, Work } from './fleet.ts';

export function variablesAmong(secrets: (SecretSource | undefined)[]): string[] {
  return secrets.flatMap((secret) => (secret && 'variable' in secret ? secret.variable : []));
}

function secretVariablesOf({ spec, access }: Pick<Work, 'spec' | 'access'>): string[] {
  return variablesAmong([access?.sshPassphrase, access?.sudoPassword, ...secretsOf(spec)]);
}

export function withheldFrom(own: string[], { secretVariables }: Pick<Fleet, 'secretVariables'>): string[] {
  return secretVariables.filter((name) => !own.includes(name));
}

export function isolatedAccess(work: Work, fleet: Fleet): Access | undefined {
  return work.access && { ...work.access, withheldVariables: withheldFrom(secretVariablesOf(work), fleet) };
}
