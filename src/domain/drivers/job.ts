/** A change on a node. However often it is asked for, it runs once. */
export interface Job {
  upgradeId: string;
  /** A node refuses a round older than one it has seen. */
  round: number;
  step: string;
  /** Judged on the node. */
  timeoutMs: number;
}

export interface JobState {
  state: 'running' | 'succeeded' | 'failed' | 'timed-out';
  /** Its last lines. */
  output: string[];
  /** More of them, with a line that begins with `$` for each command that changed the node. */
  log?: string[];
}
