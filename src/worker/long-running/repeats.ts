import type { Log } from '../monitoring/log.ts';

/** Drops a log entry that repeats the last one, so a loop can log its state on every turn. */
export function withoutRepeats(log: Log): Log {
  let last: string | undefined;
  return (entry) => {
    if (entry.message !== last) log(entry);
    last = entry.message;
  };
}
