/** Scripts rely on these exit statuses. A command ended by a signal exits with 128 plus the signal's number. */
export const EXIT = {
  done: 0,
  /** Also aborted, or ended with nodes skipped. */
  failed: 1,
  usage: 2,
  blocked: 3,
  /** Waiting for a person. */
  halted: 4,
  /** Only with --detailed-exitcode. */
  changes: 5,
} as const;
