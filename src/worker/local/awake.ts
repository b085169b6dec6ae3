import { spawn } from 'node:child_process';

/** Keeps a Mac awake while this process runs. An idle Mac sleeps within minutes, which would leave a node drained. */
export function keepAwake(): void {
  if (process.platform !== 'darwin') return;
  spawn('caffeinate', ['-i', '-w', String(process.pid)], { stdio: 'ignore' })
    .on('error', ({ message }) => console.error(`Cannot keep this machine from sleeping: ${message}`))
    .unref();
}
