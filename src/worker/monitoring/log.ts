/** One thing that `belay worker` has to tell. docs/reference/metrics.md lists the fields, as scripts rely on them. */
export interface LogEntry {
  level: 'info' | 'warn' | 'error';
  message: string;
  upgrade?: string;
  node?: string;
  step?: string;
  attempt?: number;
  result?: string;
  durationMs?: number;
  /** These three go with the error that ends the worker. */
  seen?: string[];
  remedy?: string;
  stack?: string;
}

export type Log = (entry: LogEntry) => void;
