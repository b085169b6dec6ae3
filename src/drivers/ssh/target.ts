import { isIPv6 } from 'node:net';
import { BelayError } from '../../domain/errors.ts';
import type { NodeRef } from '../../domain/world.ts';
import { quote } from './quote.ts';

/** Who logs in where. */
export interface Target extends NodeRef {
  user: string;
  port: number;
}

export function labelOf({ user, address, port }: Target): string {
  return `${user}@${isIPv6(address) ? `[${address}]` : address}:${port}`;
}

/** The same login, for a person to try. */
export function sshCommandFor({ user, address, port }: Target): string {
  return quote(['ssh', ...(port === 22 ? [] : ['-p', String(port)]), `${user}@${address}`]);
}

export function unreachable(target: Target, cause: string): BelayError {
  return new BelayError('unreachable', `no answer from ${labelOf(target)}: ${cause}`, {
    id: 'ssh-unreachable',
    remedy: `check that the machine is up and answers to: ${sshCommandFor(target)}`,
  });
}
