import { TooLargeError } from '../../files/read.ts';

const REASONS: Record<string, string> = {
  ENOENT: 'does not exist',
  ENOTDIR: 'does not exist',
  EISDIR: 'is a folder',
  EACCES: 'is not readable by this user',
};

/** Completes a sentence that starts with the file's name. */
export function whyUnreadable(error: unknown): string {
  if (error instanceof TooLargeError) return `is ${error.message}`;
  const { code = 'unknown error' } = error as NodeJS.ErrnoException;
  return REASONS[code] ?? `cannot be read (${code})`;
}
