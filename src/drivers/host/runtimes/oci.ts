import { z } from 'zod';
import { BelayError } from '../../../domain/errors.ts';
import { ociNameOf, type OciRuntime } from '../../../domain/runtime/runtime.ts';
import type { Remote } from '../remote.ts';
import { lines } from '../shapes.ts';
import { looseVersionIn } from './release.ts';

/** Finds each OCI runtime as the container runtime would. `found` is its absolute path, or empty. */
export async function describeOci(
  remote: Remote,
  configured: Pick<OciRuntime, 'path' | 'root'>[],
): Promise<(OciRuntime & { found: string })[]> {
  const paths = [...new Set(configured.map(({ path }) => path))];
  const { program } = await remote.ask(['find_programs', ...paths], z.object({ program: lines }));
  return configured.map(({ path, root }) => {
    const [found = '', words = ''] = program[paths.indexOf(path)]?.split('|') ?? [];
    return { name: ociNameOf(path), path, root, exists: found !== '', version: looseVersionIn(words), found };
  });
}

export async function findOnNode(remote: Remote, name: string, path = name): Promise<string> {
  const [oci] = await describeOci(remote, [{ path, root: '' }]);
  if (oci?.exists) return oci.found;
  throw new BelayError('blocked', `the node has no ${name}`, {
    remedy: `install it, or give --oci-runtime ${name}@VERSION to have a release fetched`,
  });
}
