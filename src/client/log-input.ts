import { createReadStream, fstatSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { BelayError } from '../domain/errors.ts';

const USAGE = 'Name a log file, or pipe one in: journalctl -u kubelet | belay diagnose';
const SNIFFED_BYTES = 4096;
/** Text has a few control bytes too: the lengths in a journal's export, or the hole that a crash leaves. */
const MOST_CONTROL_SHARE = 0.05;

const CAUSES: Partial<Record<string, string>> = {
  ENOENT: 'no such file',
  ENOTDIR: 'no such file',
  EISDIR: 'is a folder, not a file',
  EACCES: 'permission denied',
};

/** Files that hold a log but are not text, by their first bytes in hexadecimal. */
const PACKED: [magic: string, what: string, command: string][] = [
  ['1f8b', 'is compressed with gzip', 'zcat FILE'],
  ['28b52ffd', 'is compressed with zstd', 'zstdcat FILE'],
  ['fd377a585a', 'is compressed with xz', 'xzcat FILE'],
  ['504b0304', 'is a zip archive', 'unzip -p FILE'],
  ['4c504b5348485248', "is a journal's own file", 'journalctl --file FILE'],
];

/** The text of a file, or of standard input, piece by piece. */
export async function* readLog(file: string | undefined): AsyncGenerator<string> {
  const name = file ?? 'standard input';
  let decode: Decode | undefined;
  let head = Buffer.alloc(0);
  for await (const chunk of bytesOf(file, name)) {
    if (decode) {
      yield decode(chunk);
      continue;
    }
    // A pipe may deliver too few bytes at first to tell the encoding by.
    head = Buffer.concat([head, chunk]);
    if (head.length < SNIFFED_BYTES) continue;
    decode = decoderFor(head, name);
    yield decode(head);
  }
  if (!decode) yield decoderFor(head, name)(head);
}

async function* bytesOf(file: string | undefined, name: string): AsyncGenerator<Buffer> {
  // Node would read a folder on standard input as empty, which would pass for a healthy log.
  const isStream = file === undefined && !fstatSync(0).isDirectory();
  try {
    yield* isStream ? process.stdin : createReadStream(file ?? '', file === undefined ? { fd: 0 } : {});
  } catch (error) {
    const { code = 'unknown error' } = error as NodeJS.ErrnoException;
    const cause = CAUSES[code] ?? `cannot be read (${code})`;
    throw new BelayError('bad-input', `${name}: ${cause}`, { remedy: USAGE });
  }
}

type Decode = (bytes: Buffer) => string;

function decoderFor(head: Buffer, name: string): Decode {
  const sample = head.subarray(0, SNIFFED_BYTES);
  const packed = PACKED.find(([magic]) => sample.toString('hex', 0, 8).startsWith(magic));
  if (packed) {
    throw new BelayError('bad-input', `${name}: ${packed[1]}`, { remedy: `${packed[2]} | belay diagnose` });
  }
  const encoding = encodingOf(sample);
  if (!isText(new TextDecoder(encoding).decode(sample))) {
    throw new BelayError('bad-input', `${name}: is not UTF-8 or UTF-16 text`, { remedy: USAGE });
  }
  if (encoding !== 'utf-8') {
    const decoder = new TextDecoder(encoding);
    return (bytes) => decoder.decode(bytes, { stream: true });
  }
  // Several times as fast as a streaming TextDecoder.
  const decoder = new StringDecoder('utf8');
  return (bytes) => decoder.write(bytes).replace(/^\ufeff/, '');
}

/** By the byte order mark, or else by where the zero bytes of ASCII fall. */
function encodingOf(sample: Buffer): string {
  const mark = sample.toString('hex', 0, 2);
  const zerosAt = (parity: number): number =>
    sample.filter((byte, at) => byte === 0 && at % 2 === parity).length;
  const lean = (zerosAt(1) - zerosAt(0)) / sample.length;
  if (mark === 'fffe' || lean > 0.25) return 'utf-16le';
  if (mark === 'feff' || lean < -0.25) return 'utf-16be';
  return 'utf-8';
}

function isText(sample: string): boolean {
  // eslint-disable-next-line no-control-regex -- control characters are what it counts
  const controls = sample.match(/[\0-\x06\x0e-\x1a\x1c-\x1f]/g)?.length ?? 0;
  return controls <= sample.length * MOST_CONTROL_SHARE;
}
