import { BelayError } from '../../domain/errors.ts';
import { FolderSource } from './folder-source.ts';
import { HttpSource } from './http-source.ts';
import type { Source } from './source.ts';

/** Never takes checksums over plain http, where whoever can swap a file can swap its checksum too. */
export function checksumSourceFor(mirror: string | undefined, checksums: string | undefined): Source {
  if (!isPlainHttp(checksums)) return sourceFor(checksums ?? (isPlainHttp(mirror) ? undefined : mirror));
  throw new BelayError(
    'bad-input',
    '--checksums is a plain http URL, whose answers anyone on the way can change',
    {
      id: 'mirror-invalid',
      remedy: 'give --checksums a folder or an https URL',
    },
  );
}

export function isPlainHttp(place: string | undefined): boolean {
  return /^http:\//i.test(place ?? '');
}

export function sourceFor(mirror: string | undefined): Source {
  if (mirror === undefined) return new HttpSource();
  if (!/^[a-z][a-z\d+.-]*:\//i.test(mirror)) return new FolderSource(mirror);

  const url = URL.canParse(mirror) ? new URL(mirror) : undefined;
  // A later `@` means that the password has a bare `/`, `?` or `#`, and part of it was parsed as the path.
  if (url && /^https?:$/.test(url.protocol) && !`${url.pathname}${url.search}${url.hash}`.includes('@')) {
    return new HttpSource(url);
  }
  // The value is not shown: a password cannot be cut out of a URL that does not parse.
  throw new BelayError('bad-input', 'the mirror is neither a folder nor a valid http or https URL', {
    id: 'mirror-invalid',
    remedy: 'give --mirror a path or https://HOST/PATH, with any special character in it percent-encoded',
  });
}
