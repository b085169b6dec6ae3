import type { SecretSource, Script } from '../integrations/integrations.ts';
import type { JobState } from './job.ts';

export interface ScriptRun extends Script {
  variables: Record<string, string>;
  timeoutMs: number;
  /** Struck from its output. */
  secrets: SecretSource[];
}

/** The worker's own machine and network. A request that gets no answer throws `blocked`, and no error holds a secret. */
export interface Integrations {
  /** Returns once it has ended. All that it started ends with it, or with the worker. */
  run(run: ScriptRun): Promise<JobState>;
  /** Follows no redirect, as a login page would pass for good health. */
  get(url: string, token?: SecretSource): Promise<{ status: number; body: string }>;
  /** Returns the HTTP status. */
  post(url: SecretSource, body: object): Promise<number>;
}
