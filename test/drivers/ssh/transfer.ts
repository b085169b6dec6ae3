import { createHash, randomBytes } from 'node:crypto';
import { Readable, Writable } from 'node:stream';
import { expect } from 'vitest';
import type { Run } from './test-server.ts';

const MIB = 2 ** 20;

/** Sends random bytes through `cat`. They must come back whole, and be read no faster than they return. */
export async function expectTransfer(run: Run, sizeMiB: number): Promise<void> {
  const block = randomBytes(MIB);
  const [sent, received] = [createHash('sha256'), createHash('sha256')];
  let underWayBytes = 0;
  let mostUnderWayBytes = 0;
  function* blocks(): Iterable<Buffer> {
    for (let count = 0; count < sizeMiB; count += 1) {
      sent.update(block);
      mostUnderWayBytes = Math.max(mostUnderWayBytes, (underWayBytes += block.length));
      yield block;
    }
  }
  const stdout = new Writable({
    write(chunk: Buffer, _encoding, done) {
      received.update(chunk);
      underWayBytes -= chunk.length;
      setImmediate(done);
    },
  });

  const result = await run(['cat'], { stdin: Readable.from(blocks(), { objectMode: false }), stdout });

  expect(result).toEqual({ exitCode: 0, stdout: '', stderr: '' });
  expect(received.digest('hex')).toBe(sent.digest('hex'));
  expect(mostUnderWayBytes).toBeLessThan(20 * MIB);
  expect(stdout.writableEnded).toBe(false);
}
