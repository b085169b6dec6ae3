import { loadAccess } from '../../config/settings.ts';
import { BelayError, messageOf } from '../../domain/errors.ts';
import { explainLocal } from '../../domain/local-errors.ts';
import { runLongRunningWorker } from '../../worker/long-running/run.ts';
import type { Log } from '../../worker/monitoring/log.ts';
import { EXIT } from '../exit.ts';
import type { WorkerFlags } from '../worker-flags.ts';
import { jsonLog, textLog } from '../worker-log.ts';

export async function run(flags: WorkerFlags): Promise<number> {
  if (flags.logFormat === 'text') return work(flags, textLog(process.stderr));

  // Log Node.js warnings and the fatal error as JSON too, so no plain text appears among the JSON lines.
  const log = jsonLog(process.stderr);
  process.removeAllListeners('warning').on('warning', ({ message }) => log({ level: 'warn', message }));
  return work(flags, log).catch((thrown: unknown) => {
    const error = explainLocal(thrown);
    const foreseen = error instanceof BelayError ? error : undefined;
    const { seen, remedy } = foreseen?.details ?? {};
    const stack = !foreseen && error instanceof Error ? error.stack : undefined;
    log({ level: 'error', message: messageOf(error), seen, remedy, stack });
    return foreseen?.kind === 'bad-input' ? EXIT.usage : EXIT.failed;
  });
}

async function work(flags: WorkerFlags, log: Log): Promise<number> {
  await runLongRunningWorker({ overrides: loadAccess(flags), listen: flags.listen, log });
  return EXIT.done;
}
