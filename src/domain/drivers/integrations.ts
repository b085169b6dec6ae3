import type { SecretSource, Script } from '../integrations/integrations.ts';
import type { JobState } from './job.ts';

export interface ScriptRun extends Script {
  variables: Record<string, string>;
  timeoutMs: number;
  /** Their values are redacted from the script's output. */
  secrets: SecretSource[];
}

/** Scripts and HTTP from the Temporal worker. An unanswered request throws `blocked`; no error holds a secret. */
export interface Integrations {
  /** Waits for the script to end. Its child processes end with it, or with the Temporal worker. */
  run(run: ScriptRun): Promise<JobState>;
  /** Follows no redirect, as a login page would pass for good health. */
  get(url: string, token?: SecretSource): Promise<{ status: number; body: string }>;
  /** Returns the HTTP status. */
  post(url: SecretSource, body: object): Promise<number>;
}
