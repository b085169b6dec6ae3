import { BelayError } from '../../domain/errors.ts';
import { FolderSource } from './folder-source.ts';
import { HttpSource } from './http-source.ts';
import type { Source } from './source.ts';

export function sourceFor(mirror: string | undefined): Source {
  if (mirror === undefined) return new HttpSource();
  if (!/^[a-z][a-z\d+.-]*:\//i.test(mirror)) return new FolderSource(mirror);

  const url = URL.canParse(mirror) ? new URL(mirror) : undefined;
  // An `@` further on is the mark of a password with a bare `/`, `?` or `#`, which now passes for the path.
  if (url && /^https?:$/.test(url.protocol) && !`${url.pathname}${url.search}${url.hash}`.includes('@')) {
    return new HttpSource(url);
  }
  // The value is not shown: a password cannot be cut out of a URL that does not parse.
  throw new BelayError('bad-input', 'the mirror is neither a folder nor a valid http or https URL', {
    id: 'mirror-invalid',
    remedy: 'give --mirror a path or https://HOST/PATH, with any special character in it percent-encoded',
  });
}
