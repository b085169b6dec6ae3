import { constants } from 'node:os';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Whether a write failed because the pipe or the terminal has been closed. */
export function isReaderGone(error: NodeJS.ErrnoException): boolean {
  return error.code === 'EPIPE' || error.code === 'EIO';
}

/** From now on Ctrl-C, a kill or a closed pipe aborts the returned signal. Only a second signal ends the process. */
export function catchInterruption(): AbortSignal {
  const controller = new AbortController();
  const interrupt = (name: NodeJS.Signals): void => {
    controller.abort(128 + constants.signals[name]);
  };
  for (const name of SIGNALS) {
    process.on(name, () => {
      if (controller.signal.aborted) process.exit(interruptedStatus(controller.signal));
      interrupt(name);
    });
  }
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error: Error) => {
      if (isReaderGone(error)) interrupt('SIGPIPE');
    });
  }
  return controller.signal;
}

/** The exit status that a shell expects after this interruption: 130 for Ctrl-C. */
export function interruptedStatus(interruption: AbortSignal): number {
  return interruption.reason as number;
}

export function isPipeClosed(interruption: AbortSignal): boolean {
  return interruption.reason === 128 + constants.signals.SIGPIPE;
}
