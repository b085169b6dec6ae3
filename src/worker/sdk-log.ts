import { writeSync } from 'node:fs';
import { IllegalStateError } from '@temporalio/common';
import { DefaultLogger, type LogEntry, Runtime } from '@temporalio/worker';
import { workerLogPath } from './embedded/layout.ts';
import { withLog } from './local/log-file.ts';

/** Only these are logged. The rest are task tokens and other noise. */
const USEFUL_FIELDS = ['taskQueue', 'workflowId', 'activityType', 'attempt', 'state', 'error'];

/** Sends the SDK's logs to `write`, and stops the SDK from handling signals. Only a process's first call counts. */
export function installRuntime(write: (entry: LogEntry) => void): void {
  try {
    Runtime.install({
      logger: new DefaultLogger('INFO', write),
      telemetryOptions: { logging: { filter: { core: 'WARN', other: 'ERROR' }, forward: {} } },
      shutdownSignals: [],
    });
  } catch (error) {
    if (!(error instanceof IllegalStateError)) throw error;
  }
}

export function describeEntry({ message, meta = {} }: LogEntry): string {
  const fields = USEFUL_FIELDS.filter((name) => meta[name] !== undefined).map(
    (name) => `${name}=${JSON.stringify(String(meta[name]))}`,
  );
  return [message, ...fields].join(' ');
}

export function appendToWorkerLog(entry: LogEntry): void {
  const line = [new Date().toISOString(), entry.level, describeEntry(entry)].join(' ');
  try {
    withLog(workerLogPath(), (descriptor) => writeSync(descriptor, `${line}\n`));
  } catch {
    // A failed log write, as on a full disk, must not stop the worker in the middle of a visit.
  }
}
