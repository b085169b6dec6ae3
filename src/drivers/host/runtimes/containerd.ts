import { posix } from 'node:path';
import { z } from 'zod';
import { diagnoseLines } from '../../../domain/diagnosis/index.ts';
import { BelayError } from '../../../domain/errors.ts';
import { tellingLines } from '../../../domain/evidence.ts';
import type { RuntimeChange } from '../../../domain/runtime.ts';
import type { Remote } from '../remote.ts';
import { flag, lines } from '../shapes.ts';
import { containerdSettings, withBinaryName } from './containerd-config.ts';
import { dumpConfig, readOwnSettings, type Flavour, type RuntimeSettings } from './flavour.ts';
import { findOnNode } from './oci.ts';
import type { Release } from './release.ts';

const unit = 'containerd';

export const containerd: Flavour = { unit, settingsIn: containerdSettings, prepare };

async function prepare(remote: Remote, release: Release, change: RuntimeChange): Promise<RuntimeSettings> {
  // Shims that a release lacks stay where they are.
  for (const program of release.programs.filter((path) => !path.endsWith('-stress'))) {
    const name = posix.basename(program);
    release.install(program, `${release.bin}/${name}`, `${posix.dirname(release.installedDaemon)}/${name}`);
  }

  const { path, content } = await readOwnSettings(remote, unit);
  let config = path;
  if (change.ociVersion !== undefined || change.ociTo !== change.ociFrom) {
    const oci = change.ociVersion ? `${release.bin}/${change.ociTo}` : await findOnNode(remote, change.ociTo);
    config = await release.write(path, withBinaryName(content, oci, path));
  }

  const settings = containerdSettings(await dumpConfig(remote, unit, release.daemon, config));
  if (!settings) throw new BelayError('blocked', `containerd ${change.to} would have no CRI plugin`);
  await requireCri(remote, release, change, { trial: config, control: path });
  return settings;
}

/** A file can be read and still keep the CRI plugin from loading, so the new containerd is started on it. */
async function requireCri(
  remote: Remote,
  release: Release,
  { to }: RuntimeChange,
  configs: { trial: string; control: string },
): Promise<void> {
  const run = (program: string, config: string): Promise<{ answers: boolean; line: string[] }> =>
    remote.ask(['try_containerd', program, config], z.object({ answers: flag, line: lines }));
  const { answers, line } = await run(release.daemon, configs.trial);
  // Some set-ups, such as devmapper's, cannot work shut off from the node. The trial then says nothing.
  if (answers || !(await run(release.installedDaemon, configs.control)).answers) return;

  const [known] = diagnoseLines(line);
  throw new BelayError(
    'blocked',
    `in a trial with the node's configuration, containerd ${to} gives no CRI answer`,
    {
      id: known?.id,
      cause: known?.cause,
      seen: known?.seen ?? tellingLines(line),
      remedy: known?.remedy ?? 'change the configuration so that both versions accept it',
    },
  );
}
