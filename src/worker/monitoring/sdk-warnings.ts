import type { LogEntry } from '@temporalio/worker';
import { describeEntry } from '../sdk-log.ts';
import type { Log } from './log.ts';
import { upgradeIdOf } from './steps.ts';

/** Skipped, because stepWatcher logs the same failure in more detail. */
const ALREADY_LOGGED = 'Activity failed';
/** In an outage, every step's heartbeat fails once a second. */
const REPEAT_INTERVAL_MS = 60_000;

export function sdkWarningsTo(log: Log): (entry: LogEntry) => void {
  const loggedLately = new Set<string>();
  return (entry) => {
    const { level, message, meta = {} } = entry;
    if ((level !== 'WARN' && level !== 'ERROR') || message === ALREADY_LOGGED) return;
    // Ignore the text after the colon, which differs each time.
    const gist = [meta.workflowId, message.split(':')[0]].join(' ');
    if (loggedLately.has(gist)) return;
    loggedLately.add(gist);
    setTimeout(() => loggedLately.delete(gist), REPEAT_INTERVAL_MS).unref();

    const textOf = (field: unknown): string | undefined => (typeof field === 'string' ? field : undefined);
    log({
      level: level === 'WARN' ? 'warn' : 'error',
      message: `Temporal's SDK: ${describeEntry(entry)}`,
      upgrade: upgradeIdOf(textOf(meta.workflowId)),
      step: textOf(meta.activityType),
    });
  };
}
