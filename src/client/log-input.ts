import { createReadStream, fstatSync } from 'node:fs';
import type { TextDecoder } from 'node:util';
import { BelayError } from '../domain/errors.ts';
import { causeOfReadError } from '../files/read.ts';
import { decoderFor, decodeText } from '../files/text.ts';

const USAGE = 'Name a log file, or pipe one in: journalctl -u kubelet | belay diagnose';
const SAMPLE_BYTES = 4096;
/** A text log may hold a few control bytes: the lengths in `journalctl -o export`, or zeros left by a crash. */
const MAX_CONTROL_SHARE = 0.05;

/** Files that hold a log but are not text, by their first bytes in hexadecimal. */
const PACKED: [magic: string, what: string, command: string][] = [
  ['1f8b', 'is compressed with gzip', 'zcat FILE'],
  ['28b52ffd', 'is compressed with zstd', 'zstdcat FILE'],
  ['fd377a585a', 'is compressed with xz', 'xzcat FILE'],
  ['504b0304', 'is a zip archive', 'unzip -p FILE'],
  ['4c504b5348485248', 'is a binary journal file', 'journalctl --file FILE'],
];

/** The text of a file, or of standard input, piece by piece. */
export async function* readLog(file: string | undefined): AsyncGenerator<string> {
  const name = file ?? 'standard input';
  let decoder: TextDecoder | undefined;
  let head = Buffer.alloc(0);
  for await (const chunk of bytesOf(file, name)) {
    if (decoder) {
      yield decoder.decode(chunk, { stream: true });
      continue;
    }
    // A pipe's first chunk may be too short to show whether this is text.
    head = Buffer.concat([head, chunk]);
    if (head.length < SAMPLE_BYTES) continue;
    requireText(head, name);
    decoder = decoderFor(head);
    yield decoder.decode(head, { stream: true });
  }
  if (decoder) return;
  requireText(head, name);
  yield decoderFor(head).decode(head);
}

async function* bytesOf(file: string | undefined, name: string): AsyncGenerator<Buffer> {
  // Node.js reads a folder on standard input as empty, which would look like a healthy log.
  const isStream = file === undefined && !fstatSync(0).isDirectory();
  try {
    yield* isStream ? process.stdin : createReadStream(file ?? '', file === undefined ? { fd: 0 } : {});
  } catch (error) {
    throw new BelayError('bad-input', `${name}: ${causeOfReadError(error)}`, { remedy: USAGE });
  }
}

function requireText(head: Buffer, name: string): void {
  const packed = PACKED.find(([magic]) => head.toString('hex', 0, 8).startsWith(magic));
  if (packed) {
    throw new BelayError('bad-input', `${name}: ${packed[1]}`, { remedy: `${packed[2]} | belay diagnose` });
  }
  const sample = decodeText(head.subarray(0, SAMPLE_BYTES));
  // eslint-disable-next-line no-control-regex -- control characters are what it counts
  const controls = sample.match(/[\0-\x06\x0e-\x1a\x1c-\x1f]/g)?.length ?? 0;
  if (controls > sample.length * MAX_CONTROL_SHARE) {
    throw new BelayError('bad-input', `${name}: is not UTF-8 or UTF-16 text`, { remedy: USAGE });
  }
}
