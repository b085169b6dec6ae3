export interface SshLimits {
  /** From the first packet to a finished login. */
  connectTimeoutMs: number;
  /** For a connection's first command. A PAM module that waits for logind in vain takes 25 s. */
  firstCommandTimeoutMs: number;
  /** A link that carries nothing for this long, not even an answer to a keepalive, is dead. */
  deadLinkMs: number;
  /** A connection that runs nothing for this long is closed. */
  unusedConnectionMs: number;
  /** Callers retry every second, and sshd and fail2ban ban a source that keeps failing. */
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
  firstCommandTimeoutMs: 30_000,
  deadLinkMs: 15_000,
  unusedConnectionMs: 180_000,
  rememberRefusalMs: 15_000,
  maxHandshakes: 32,
  maxProxyHandshakes: 6,
  maxSessions: 8,
  maxCapturedBytes: 8 * 1024 * 1024,
};
