import { isIPv6 } from 'node:net';
import { BelayError } from '../../domain/errors.ts';
import type { Route } from '../../domain/ssh/route.ts';
import { quote } from './quote.ts';

const NAME_THE_KEY =
  'name the right user and key with --ssh-user and --ssh-key, or load the key with ssh-add';

const SOCKET_ERRORS: Record<string, string> = {
  ECONNREFUSED: 'connection refused',
  ECONNRESET: 'connection reset',
  EHOSTUNREACH: 'no route to host',
  ENETUNREACH: 'network is unreachable',
  ENOTFOUND: 'its name does not resolve',
};

/** Who logs in where. */
export function labelOf(route: Route): string {
  const via = route.jumpHost ? ` via ${route.jumpHost.address}` : route.proxy ? ' via its ProxyCommand' : '';
  return `${loginAt(route)}${via}`;
}

/** The same login, for a person to try. */
export function sshCommandFor({ user, address, port, jumpHost }: Route): string {
  const jump = jumpHost ? ['-J', chainTo(jumpHost).map(loginAt).join(',')] : [];
  return quote(['ssh', ...jump, ...(port === 22 ? [] : ['-p', String(port)]), `${user}@${address}`]);
}

/** The jump hosts in the order in which they are passed, then the machine itself. */
export function chainTo(route: Route): Route[] {
  return route.jumpHost ? [...chainTo(route.jumpHost), route] : [route];
}

export function unreachable(route: Route, cause: string): BelayError {
  return new BelayError('unreachable', `no answer from ${labelOf(route)}: ${cause}`, {
    id: 'ssh-unreachable',
    remedy: `check that the machine is up and answers to: ${sshCommandFor(route)}`,
  });
}

export function causeOf({ code, message }: Error & { code?: string | number }): string {
  return SOCKET_ERRORS[code ?? ''] ?? (message || String(code));
}

export function loginRefused(route: Route, cause: string, seen: string[], remedy = NAME_THE_KEY): BelayError {
  return new BelayError('denied', `login as ${labelOf(route)} was refused: ${cause}`, {
    id: 'ssh-login-refused',
    seen,
    remedy: `${remedy}; belay uses no password to log in; compare with: ${sshCommandFor(route)}`,
  });
}

function loginAt({ user, address, port }: Route): string {
  return `${user}@${isIPv6(address) ? `[${address}]` : address}:${port}`;
}
