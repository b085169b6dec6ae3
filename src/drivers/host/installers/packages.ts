import { z } from 'zod';
import { diagnoseLines } from '../../../domain/diagnosis/index.ts';
import type { Packages } from '../../../domain/drivers/host.ts';
import { BelayError } from '../../../domain/errors.ts';
import { PACKAGE_MANAGERS, type PackageFacts } from '../../../domain/facts/packages.ts';
import type { RuntimeChange } from '../../../domain/runtime/runtime.ts';
import { seriesOf } from '../../../domain/version.ts';
import type { ShellFunction } from '../functions.ts';
import { safeId } from '../jobs/jobs.ts';
import type { Remote } from '../remote.ts';
import { flag, lines, once, text } from '../shapes.ts';
import { expiryOf, renewed } from './keyrings.ts';

/** The idle timeout is long, since package managers print nothing while they download a large file. */
const STAGING = { failsAs: 'blocked', what: 'downloading the packages', idleTimeoutMs: 10 * 60_000 } as const;

const KEYRINGS = lines.transform((all) =>
  all.map((line) => {
    const [base64 = '', ...path] = line.split('|');
    return { path: path.join('|'), content: Buffer.from(base64, 'base64') };
  }),
);

const INSPECTED = z.object({
  manager: once(z.enum([...PACKAGE_MANAGERS, 'rpm'])).optional(),
  names: text.default(''),
  isShadowed: flag.default(false),
  haveOci: flag.default(false),
  editedUnit: text.optional(),
  keyring: KEYRINGS,
});

export function packages(remote: Remote): Packages {
  return {
    inspect: () => readPackageFacts(remote),
    stage: (version) =>
      stage(
        remote.within(['with_kubernetes_packages']),
        'stage_kubernetes',
        version,
        "check the node's repositories",
      ),
    lockHolder: async () =>
      (await remote.ask(['package_lock_holder'], z.object({ holder: text.optional() }))).holder,
  };
}

export async function readPackageFacts(remote: Remote): Promise<PackageFacts> {
  const { manager, names, keyring, ...traits } = await remote.ask(['inspect_packages'], INSPECTED);
  const expiringKeyrings = (await expiringAmong(keyring)).map(({ path, expiresAtMs }) => ({
    path,
    expiresAtMs,
  }));
  return {
    // With neither dnf nor zypper, only an archive can bring another release.
    ...(manager && manager !== 'rpm' && { runtimePackages: { manager, names: names.split(' '), ...traits } }),
    ...(expiringKeyrings.length > 0 && { expiringKeyrings }),
  };
}

/** Downloads the packages of this change, if it has any, and tells the swap whether to install them. */
export async function stageRuntimePackages(
  remote: Remote,
  upgradeId: string,
  { packages: chosen, to }: RuntimeChange,
): Promise<void> {
  const words = chosen ? [chosen.manager, chosen.names.join(' ')] : [];
  await remote.call(['choose_runtime_packages', safeId(upgradeId), ...words], { failsAs: 'blocked' });
  if (!chosen) return;
  const remedy =
    "choose a --runtime-version that the node's repositories have, or give --runtime-source archive for plain files";
  await stage(remote.within(['with_runtime_packages', ...words]), 'stage_packages', to, remedy);
}

/** `remote` must be wrapped in `with_kubernetes_packages` or `with_runtime_packages`. */
async function stage(remote: Remote, how: ShellFunction, version: string, remedy: string): Promise<void> {
  await renewKeyrings(remote, seriesOf(version));
  try {
    await remote.call([how, version, seriesOf(version)], STAGING);
  } catch (error) {
    if (!(error instanceof BelayError) || error.kind !== 'blocked') throw error;
    const [known] = diagnoseLines(error.details.seen ?? []);
    const details = { ...error.details, id: known?.id, cause: known?.cause, remedy: known?.remedy ?? remedy };
    throw new BelayError('blocked', error.message, details);
  }
}

async function renewKeyrings(remote: Remote, minor: string): Promise<void> {
  const { keyring } = await remote.ask(['open_keyrings'], z.object({ keyring: KEYRINGS }), STAGING);
  const expiring = await expiringAmong(keyring);
  if (expiring.length === 0) return;
  const { key } = await remote.ask(['fetch_release_keys', minor], z.object({ key: lines }), STAGING);
  const served = key.map((base64) => Buffer.from(base64, 'base64'));
  for (const { path, content } of expiring) {
    const input = (await renewed(content, served))?.toString('base64');
    if (input) await remote.call(['stage_keyring', path], { ...STAGING, input });
  }
}

async function expiringAmong<Keyring extends { content: Buffer }>(
  keyrings: Keyring[],
): Promise<(Keyring & { expiresAtMs: number })[]> {
  const ends = await Promise.all(keyrings.map(({ content }) => expiryOf(content)));
  return keyrings.flatMap((keyring, index) => {
    const expiresAtMs = ends[index];
    return expiresAtMs === undefined ? [] : { ...keyring, expiresAtMs };
  });
}
