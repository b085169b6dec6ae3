import type { Log } from '../monitoring/log.ts';

/** Lets a loop say how things stand at every turn, and logs only the changes. */
export function withoutRepeats(log: Log): Log {
  let last: string | undefined;
  return (entry) => {
    if (entry.message !== last) log(entry);
    last = entry.message;
  };
}
