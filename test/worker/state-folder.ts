import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import type { ServerRecord, WorkerRecord } from '../../src/worker/embedded/layout.ts';
import { endProcess } from '../../src/worker/local/process.ts';
import { RecordFile } from '../../src/worker/local/record.ts';

/** For `expect.poll`. It only ends a test that hangs. */
export const LONG_POLL = { timeout: 60_000, interval: 100 };

/** A BELAY_HOME for one test. Whatever belay records there as running is ended with the test. */
export class StateFolder {
  readonly scratch = mkdtempSync(join(tmpdir(), 'belay-worker-'));
  readonly home: string;

  constructor(name = 'home') {
    this.home = join(this.scratch, name);
    vi.stubEnv('BELAY_HOME', this.home);
    onTestFinished(async () => {
      const server = this.#serverRecord().read();
      for (const each of [server?.janitor, ...this.workers(), server?.proxy, server])
        if (each) await endProcess(each, 0);
      vi.unstubAllEnvs();
      rmSync(this.scratch, { recursive: true });
    });
  }

  server(): ServerRecord {
    return this.#serverRecord().read()!;
  }

  workers(): WorkerRecord[] {
    const folder = join(this.home, 'workers');
    const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith('.json')) : [];
    return names.flatMap((name) => new RecordFile<WorkerRecord>(join(folder, name)).read() ?? []);
  }

  /** Writes a file beside the state folder. It is executable, so that it may be a script. */
  write(name: string, content: string): string {
    const path = join(this.scratch, name);
    writeFileSync(path, content, { mode: 0o700 });
    return path;
  }

  #serverRecord(): RecordFile<ServerRecord> {
    return new RecordFile(join(this.home, 'server.json'));
  }
}
