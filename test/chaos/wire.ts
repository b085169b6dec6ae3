// What a worker's process asks of the harness, which holds the simulated clusters and so outlives it.
import type { ErrorDetails, ErrorKind } from '../../src/domain/errors.ts';

export const TASK_QUEUE = 'chaos';

/** The attempt of an activity that asks. */
export interface Asker {
  workflowId: string;
  activityId: string;
  activityType: string;
}

export interface Question {
  id: number;
  asker: Asker;
  /** `begin` and `end` are the activity's own. Any other is a method of the world, such as `cluster.nodes.cordon`. */
  method: string;
  /** For a method of `host`. */
  node?: string;
  inputs: unknown[];
}

export interface Answer {
  id: number;
  result?: unknown;
  /** With no kind, it is no error that belay expects. */
  error?: { kind?: ErrorKind; message: string; details?: ErrorDetails };
}
