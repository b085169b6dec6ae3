/** One log entry of `belay worker`. Scripts rely on the fields, which docs/reference/metrics.md lists. */
export interface LogEntry {
  level: 'info' | 'warn' | 'error';
  message: string;
  upgrade?: string;
  node?: string;
  step?: string;
  attempt?: number;
  result?: string;
  durationMs?: number;
  /** These three fields are set only for the error that ends the worker. */
  seen?: string[];
  remedy?: string;
  stack?: string;
}

export type Log = (entry: LogEntry) => void;
