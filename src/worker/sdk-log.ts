import { writeSync } from 'node:fs';
import { IllegalStateError } from '@temporalio/common';
import { DefaultLogger, type LogEntry, Runtime } from '@temporalio/worker';
import { withLog } from './local/log-file.ts';

/** Only these are logged. The rest are task tokens and other noise. */
const TELLING_FIELDS = ['taskQueue', 'workflowId', 'activityType', 'attempt', 'state', 'error'];

/** Sends the SDK's logs to a file, and leaves signals to us. The first call in a process holds. */
export function installRuntime(logPath: string): void {
  try {
    Runtime.install({
      logger: new DefaultLogger('INFO', (entry) => append(logPath, entry)),
      telemetryOptions: { logging: { filter: { core: 'WARN', other: 'ERROR' }, forward: {} } },
      shutdownSignals: [],
    });
  } catch (error) {
    if (!(error instanceof IllegalStateError)) throw error;
  }
}

function append(path: string, { level, message, meta = {} }: LogEntry): void {
  const fields = TELLING_FIELDS.filter((name) => meta[name] !== undefined).map(
    (name) => `${name}=${JSON.stringify(String(meta[name]))}`,
  );
  const line = [new Date().toISOString(), level, message, ...fields].join(' ');
  try {
    withLog(path, (descriptor) => writeSync(descriptor, `${line}\n`));
  } catch {
    // A full disk is no reason to drop a node half way.
  }
}
