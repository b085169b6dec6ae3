import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { BelayError, messageOf } from '../../domain/errors.ts';
import { explainLocal } from '../../domain/local-errors.ts';
import { writePrivateFile } from './private-file.ts';

/** A human-readable JSON file. Writes are atomic: after a crash it holds the old value or the new one. */
export class RecordFile<T> {
  constructor(readonly path: string) {}

  read(): T | undefined {
    try {
      return JSON.parse(readFileSync(this.path, 'utf8')) as T;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
      const local = explainLocal(error, { name: this.path });
      if (local !== error) throw local;
      throw new BelayError('bad-input', `cannot read ${this.path}: ${messageOf(error)}`, {
        remedy: "End belay's background processes, and remove the file. It holds no operation's state.",
      });
    }
  }

  write(value: T): void {
    try {
      mkdirSync(dirname(this.path), { recursive: true });
      writePrivateFile(this.path, `${JSON.stringify(value, null, 2)}\n`);
    } catch (error) {
      throw explainLocal(error, { name: this.path });
    }
  }

  remove(): void {
    rmSync(this.path, { force: true });
  }
}
