/** A change on a node. However often it is asked for, it runs once. */
export interface Job {
  upgradeId: string;
  /** A node refuses a round older than one it has seen. */
  round: number;
  step: string;
  /** Enforced on the node. */
  timeoutMs: number;
}

export interface JobState {
  state: 'running' | 'succeeded' | 'failed' | 'timed-out';
  /** The last lines of the job's output. */
  output: string[];
  /** A longer part of the output, with a `$` line for each command that changed the node. */
  log?: string[];
}
