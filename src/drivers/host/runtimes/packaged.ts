import { BelayError } from '../../../domain/errors.ts';
import { isOlderOci, type RuntimeChange } from '../../../domain/runtime/runtime.ts';
import type { Remote } from '../remote.ts';
import { describeOci } from './oci.ts';
import { versionOfFile, type Release } from './release.ts';

/** Throws if a package that bundles runc, such as containerd.io, would downgrade the OCI runtime at `path`. */
export async function refuseOlderOci(
  remote: Remote,
  { packageRoot, programs }: Pick<Release, 'packageRoot' | 'programs'>,
  { name, to, ociTo, ociAtLeast }: RuntimeChange,
  path: string,
): Promise<void> {
  if (packageRoot === undefined || ociAtLeast === undefined) return;
  const [onNode] = await describeOci(remote, [{ path, root: '' }]);
  const staged = packageRoot + (onNode?.exists ? onNode.found : path);
  if (!programs.includes(staged)) return;
  const offered = await versionOfFile(remote, staged);
  if (offered !== undefined && !isOlderOci(offered, ociAtLeast)) return;
  throw new BelayError(
    'blocked',
    `the packages of ${name} ${to} would take ${ociTo} from ${ociAtLeast} to ${offered ?? 'no known version'}`,
    { remedy: `choose a later release, or name the one to use: --oci-runtime ${ociTo}@${ociAtLeast}` },
  );
}
