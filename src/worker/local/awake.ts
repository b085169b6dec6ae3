import { spawn } from 'node:child_process';

/** An idle Mac goes to sleep within minutes, which would leave a node drained. This lasts as long as the process. */
export function keepAwake(): void {
  if (process.platform !== 'darwin') return;
  spawn('caffeinate', ['-i', '-w', String(process.pid)], { stdio: 'ignore' })
    .on('error', ({ message }) => console.error(`Cannot keep this machine from sleeping: ${message}`))
    .unref();
}
