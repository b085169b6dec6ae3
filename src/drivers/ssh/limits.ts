import type { Route } from '../../domain/ssh/route.ts';

export interface SshLimits {
  /** From the first packet to sshd's greeting. */
  connectTimeoutMs: number;
  /** From the greeting to a finished login, and again for the first command. LDAP or an approval may be slow. */
  loginTimeoutMs: number;
  /** For the helper container, which gives root through Docker. */
  helperContainerTimeoutMs: number;
  /** A link that carries nothing for this long, not even an answer to a keepalive, is dead. */
  deadLinkMs: number;
  /** A connection that runs nothing for this long is closed. */
  unusedConnectionMs: number;
  /** How long a refusal is cached. Callers retry every second, and sshd and fail2ban ban repeated failures. */
  rememberRefusalMs: number;
  /** Over all nodes. Key exchange runs on the main thread, and the agent signs one login at a time. */
  maxHandshakes: number;
  /** A ProxyCommand is mostly a login at a bastion, whose MaxStartups drops connections from the tenth on. */
  maxProxyHandshakes: number;
  /** On one node. sshd's MaxSessions is 10 by default. */
  maxSessions: number;
  /** For each of standard output and standard error. */
  maxCapturedBytes: number;
}

export const DEFAULT_LIMITS: SshLimits = {
  connectTimeoutMs: 10_000,
  // As sshd's LoginGraceTime.
  loginTimeoutMs: 120_000,
  helperContainerTimeoutMs: 30_000,
  deadLinkMs: 15_000,
  unusedConnectionMs: 180_000,
  rememberRefusalMs: 15_000,
  maxHandshakes: 32,
  maxProxyHandshakes: 6,
  maxSessions: 8,
  maxCapturedBytes: 8 * 1024 * 1024,
};

const KEEPALIVES_UNTIL_DEAD = 5;

export function keepaliveMsOf({ deadLinkMs }: SshLimits): number {
  return deadLinkMs / KEEPALIVES_UNTIL_DEAD;
}

/** A ProxyCommand gets longer, as it logs in too. ConnectTimeout can only raise the limit, as belay may be busy. */
export function connectTimeoutMsOf(route: Route, limits: SshLimits): number {
  if (route.connectTimeoutMs) return Math.max(route.connectTimeoutMs, limits.connectTimeoutMs);
  return route.proxy ? limits.loginTimeoutMs : limits.connectTimeoutMs;
}
