import type { Tunnel } from './shell.ts';

/** A control-plane machine, as a way to the API server that runs on it. */
export interface Gateway extends Tunnel {
  name: string;
  /** Settles once SSH has logged in. Without it, the first use of the gateway logs in. */
  logIn?(signal: AbortSignal): Promise<unknown>;
  readApiAccess(signal: AbortSignal): Promise<ApiAccess>;
}

export interface ApiAccess {
  clusterName: string;
  /** In PEM. The certificate is an administrator's, and may last for as little as a day. */
  ca: string;
  cert: string;
  key: string;
  /** Where its own API server listens, as seen from the machine. admin.conf may name a balancer. */
  host: string;
  port: number;
}
