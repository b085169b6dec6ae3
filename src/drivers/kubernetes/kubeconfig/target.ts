import type { SoleContext } from './sole-context.ts';

/** One context of a kubeconfig, checked and with its files read. It holds secrets: never log it. */
export interface Target {
  context: string;
  clusterName: string;
  /** With no trailing slash, and no user or password. */
  server: string;
  ca?: string;
  tlsServerName?: string;
  skipTlsVerify: boolean;
  proxyUrl?: string;
  user: User;
  /** The same context, for hooks and health gates. */
  sole: SoleContext;
}

export interface User {
  certificate?: ClientCertificate;
  /** The value of an Authorization header. */
  authorization?: string;
  tokenFile?: string;
  plugin?: ExecPlugin;
  impersonation?: Record<string, string[]>;
}

/** Both as PEM. */
export interface ClientCertificate {
  cert: string;
  key: string;
}

export interface ExecPlugin {
  command: string;
  args: string[];
  /** What to add to our own environment. */
  env: Record<string, string>;
}
