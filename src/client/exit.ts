/** Scripts rely on these. A command that a signal ends exits with 128 plus that signal's number. */
export const EXIT = {
  done: 0,
  /** Also aborted, or ended with nodes skipped. */
  failed: 1,
  usage: 2,
  blocked: 3,
  /** Waiting for a person. */
  halted: 4,
} as const;
