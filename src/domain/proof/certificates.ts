import type { HostPki } from '../certificates/pki.ts';
import type { Drafted } from '../operations/certificates/steps.ts';
import type { Problem } from './problem.ts';

/** Whether the machine's files are the drafted ones, and its servers show them. After a rollback, only the latter. */
export function certificatesProblem(
  pki: HostPki,
  drafted: Drafted,
  isRolledBack: boolean,
): Problem | undefined {
  const fingerprintAt = (path: string | undefined): string | undefined =>
    pki.leaves.find((leaf) => leaf.path === path)?.fingerprint;
  const idsAt = (path: string): string | undefined =>
    pki.bundles
      .find((bundle) => bundle.path === path)
      ?.authorities.map(({ id }) => id)
      .join();
  const [other] = isRolledBack
    ? []
    : [
        ...Object.entries(drafted.leaves).filter(
          ([path, fingerprint]) => fingerprintAt(path) !== fingerprint,
        ),
        ...Object.entries(drafted.bundles).filter(([path, ids]) => idsAt(path) !== ids.join()),
      ];
  if (other) return { message: `${other[0]} does not have its new content` };

  for (const { server, path = '', certificate } of pki.served) {
    if (!(path in drafted.leaves)) continue;
    if (typeof certificate === 'string') return { message: `${server} shows no certificate: ${certificate}` };
    if (certificate.fingerprint !== fingerprintAt(path))
      return { message: `${server} does not serve the certificate in ${path}` };
  }
  return undefined;
}
