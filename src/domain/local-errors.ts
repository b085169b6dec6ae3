/** Turns system errors on the machine that runs belay into readable messages, without a stack trace. */
import { BelayError, type ErrorKind } from './errors.ts';

type Wording = [kind: ErrorKind, reason: string, remedy: string];

const NO_PERMISSION: Wording = [
  'bad-input',
  'this account has no permission',
  'Run belay as the account that owns it, or give this account access.',
];

/** Node's recursive mkdir says ENOENT for a read-only file system, and hides the real code. */
const NOT_MADE: Wording = [
  'bad-input',
  'its file system is read-only, or a link on that path leads nowhere',
  'Mount it for writing, and try again.',
];

const BY_CODE: Partial<Record<string, Wording>> = {
  ENOSPC: ['blocked', 'its disk is full', 'Free some space on that disk, and try again.'],
  EDQUOT: ['blocked', "this account's disk quota is used up", 'Free some space on that disk, and try again.'],
  EFBIG: ['blocked', 'it has reached the limit on the size of a file', 'Raise `ulimit -f`, and try again.'],
  EMFILE: ['blocked', 'too many files are open', 'Raise `ulimit -n`, and try again.'],
  EIO: ['blocked', 'its disk gives I/O errors', 'See what `dmesg` says of that disk.'],
  EROFS: ['bad-input', 'its file system is read-only', 'Mount it for writing, and try again.'],
  ENOTDIR: [
    'bad-input',
    'a part of that path is a file, not a folder',
    'Move that file away, and try again.',
  ],
  EISDIR: ['bad-input', 'it is a folder, not a file', 'Move that folder away, and try again.'],
  EACCES: NO_PERMISSION,
  EPERM: NO_PERMISSION,
};

interface Place {
  /** Such as `the state folder /var/lib/belay`. A failed write does not carry its path. */
  name?: string;
  /** How to make belay use another place. Not suggested for temporary trouble, such as a full disk. */
  instead?: string;
}

/** A readable BelayError for a known local system error. Any other error is returned unchanged. */
export function explainLocal(error: unknown, place: Place = {}): unknown {
  if (!(error instanceof Error)) return error;
  const { code = '', syscall, path, dest } = error as Error & Partial<Record<string, string>>;
  if (syscall === 'uv_os_homedir') return noHome();

  const wording = syscall === 'mkdir' && code === 'ENOENT' ? NOT_MADE : BY_CODE[code];
  const isFull = code === 'ENOSPC' || code === 'EDQUOT';
  // The other codes come from sockets and signals too, which have no path.
  const name = place.name ?? dest ?? path ?? (isFull ? 'a file on this machine' : undefined);
  if (!wording || name === undefined) return error;
  const [kind, reason, remedy] = wording;
  return new BelayError(kind, `cannot use ${name}: ${reason}`, {
    remedy: kind === 'bad-input' ? (place.instead ?? remedy) : remedy,
  });
}

export function noHome(): BelayError {
  return new BelayError('bad-input', 'this account has no home folder', {
    remedy: 'Set HOME to the absolute path of a folder that you can write to.',
  });
}
