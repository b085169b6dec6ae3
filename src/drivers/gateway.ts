import type { Tunnel } from './shell.ts';

/** A control-plane machine, as a way to the API server that runs on it. */
export interface Gateway extends Tunnel {
  name: string;
  /** Settles once SSH has logged in. Without it, the first use of the gateway logs in. */
  logIn?(signal: AbortSignal): Promise<unknown>;
  readApiAccess(signal: AbortSignal): Promise<ApiAccess>;
}

export interface ApiAccess {
  /** The text of the administrator's kubeconfig: a secret. */
  kubeconfig: string;
  /** Where its own API server listens, as seen from the machine. The kubeconfig may name a balancer. */
  host: string;
  port: number;
}
