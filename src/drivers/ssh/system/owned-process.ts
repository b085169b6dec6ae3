import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { makeSocketFolder } from '../../socket-folder.ts';

const KEPT_ERROR_CHARS = 8000;
const SOCKET_POLL_MS = 20;

/** Kills the process group and removes the folder when descriptor 3 closes: on the signal, or when belay dies. */
const WATCHED = `folder=$1; shift
(exec >/dev/null 2>&1; read -r _ <&3; command -p rm -rf -- "$folder"; kill -s KILL 0) &
exec "$@" 3<&-`;

export interface Ending {
  /** Null after a signal. */
  status: number | null;
  printed: string;
}

/**
 * A local program with no terminal, and a private folder. When the signal fires or belay dies, the program and its
 * children are killed and the folder is removed.
 */
export class OwnedProcess {
  readonly folder: string;
  #printed = '';

  constructor(private readonly signal: AbortSignal) {
    signal.throwIfAborted();
    this.folder = makeSocketFolder('ssh');
    // For a program that never started. Otherwise its watcher removes the folder too.
    signal.addEventListener(
      'abort',
      () => void rm(this.folder, { recursive: true, force: true }).catch(() => undefined),
    );
  }

  get socket(): string {
    return join(this.folder, 'socket');
  }

  /** The end of its standard error. */
  get printed(): string {
    return this.#printed;
  }

  start(
    argv: string[],
    options: { env: NodeJS.ProcessEnv; cwd?: string },
  ): { stdin: Writable; stdout: Readable; ended: Promise<Ending> } {
    this.signal.throwIfAborted();
    const child = spawn('/bin/sh', ['-c', WATCHED, 'sh', this.folder, ...argv], {
      ...options,
      detached: true,
      stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    });
    child.on('error', () => undefined);
    if (child.pid === undefined)
      throw new Error(`no process can be started in ${options.cwd ?? process.cwd()}`);

    for (const stream of child.stdio) stream?.on('error', () => undefined);
    this.signal.addEventListener('abort', () => child.stdio.forEach((stream) => stream?.destroy()));
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.#printed = (this.#printed + text).slice(-KEPT_ERROR_CHARS);
    });
    const ended = Promise.all([
      new Promise<number | null>((resolve) => child.on('exit', resolve)),
      new Promise((resolve) => child.stderr.on('close', resolve)),
    ]).then(([status]) => ({ status, printed: this.#printed }));
    return { stdin: child.stdin, stdout: child.stdout, ended };
  }

  /** Throws when the signal fires. */
  async socketAppears(): Promise<void> {
    while (!existsSync(this.socket)) await sleep(SOCKET_POLL_MS, undefined, { signal: this.signal });
  }
}
