import { posix } from 'node:path';
import { z } from 'zod';
import { BelayError } from '../../../domain/errors.ts';
import type { RuntimeChange } from '../../../domain/runtime/runtime.ts';
import { majorOf } from '../../../domain/version.ts';
import type { Remote } from '../remote.ts';
import { lines } from '../shapes.ts';
import { dumpConfig, type RuntimeDriver, type RuntimeSettings } from './driver.ts';
import type { Release } from './release.ts';

export const docker: RuntimeDriver = { unit: 'docker', daemon: 'dockerd', settingsIn, prepare };

const OWN_PROGRAMS = ['docker', 'docker-init', 'docker-proxy'];

/** The Docker release that removed each storage driver. Without its driver, Docker sees no images or containers. */
const STORAGE_DRIVERS = new Map([
  ['aufs', 24],
  ['overlay', 24],
  ['devicemapper', 25],
]);

function settingsIn(config: string): RuntimeSettings | undefined {
  const sandboxImage = valueIn(config, 'sandbox');
  return sandboxImage
    ? { oci: { path: valueIn(config, 'oci') ?? 'runc', root: '' }, sandboxImage }
    : undefined;
}

async function prepare(remote: Remote, release: Release, { to }: RuntimeChange): Promise<RuntimeSettings> {
  // The archive has containerd and runc too, which most nodes run from packages of their own.
  const names = release.programs.map((path) => posix.basename(path));
  const { neighbour } = await remote.ask(['docker_neighbours', ...names], z.object({ neighbour: lines }));
  for (const name of names.filter((each) => OWN_PROGRAMS.includes(each) || neighbour.includes(each))) {
    await release.installUnlessOlder(
      release.find(name),
      `${release.bin}/${name}`,
      `${posix.dirname(release.installedDaemon)}/${name}`,
    );
  }

  const config = await dumpConfig(remote, 'docker', release.daemon);
  const storage = valueIn(config, 'storage') ?? '';
  if (majorOf(to) >= (STORAGE_DRIVERS.get(storage) ?? Infinity)) {
    throw new BelayError('blocked', `Docker ${to} has no storage driver ${storage}`, {
      remedy: 'move the node to overlay2 first',
    });
  }
  const settings = settingsIn(config);
  if (!settings) throw new BelayError('blocked', 'nothing on the node names the sandbox image');
  return settings;
}

function valueIn(config: string, key: string): string | undefined {
  return new RegExp(`^${key}=(.+)$`, 'm').exec(config)?.[1];
}
