import { z } from 'zod';
import { BelayError } from '../../../domain/errors.ts';
import {
  OCI_NAMES,
  ociNameOf,
  type OciRuntime,
  type RuntimeChange,
} from '../../../domain/runtime/runtime.ts';
import type { Remote } from '../remote.ts';
import { decoded, text } from '../shapes.ts';
import { crioDropIn, crioSettings, ociOf, readCrioConfig, type CrioConfig } from './cri-o-config.ts';
import { dumpConfig, textAt, type RuntimeDriver, type RuntimeSettings, type Table } from './driver.ts';
import { describeOci, findOnNode } from './oci.ts';
import type { Release } from './release.ts';
import { readConfigs } from './setup.ts';

const unit = 'crio';

/** Bundles up to 1.30 put their helpers at /usr/bin/crio-NAME, and later ones into libexec/crio. */
const FROM_A_BUNDLE = /\/crio-[a-z]+$|\/libexec\/crio\//;

export const crio: RuntimeDriver = { unit, settingsIn: crioSettings, prepare };

/** Skips the bundle's own drop-in, which would switch the node to crun. Old helper programs stay in place. */
async function prepare(remote: Remote, release: Release, change: RuntimeChange): Promise<RuntimeSettings> {
  const next = required(readCrioConfig(await dumpConfig(remote, unit, release.daemon)));
  const now = readCrioConfig((await readConfigs(remote)).running) ?? next;
  const keepsHandler = ociNameOf(ociOf(now, now.defaultHandler).path) === change.ociTo;
  const defaultHandler = keepsHandler ? now.defaultHandler : change.ociTo;

  if (change.installs) release.install(release.find('pinns'), `${release.bin}/pinns`);
  const place = change.installs ? await bundledHelpers(remote, release) : undefined;
  const handlers: Record<string, Table> = {};
  for (const name of new Set([...Object.keys(now.handlers), defaultHandler])) {
    const isDefault = name === defaultHandler;
    const { path, root } = ociOf(now, name);
    const monitor =
      textAt(now.handlers[name] ?? now.handlers[now.defaultHandler], 'monitor_path') ?? 'conmon';
    const oci = ociNameOf(path);
    // belay leaves the handlers of Kata and gVisor alone.
    if (!OCI_NAMES.some((known) => known === oci) && !isDefault) continue;

    const handler = {
      ...(next.handlers[name] ?? now.handlers[name]),
      runtime_root: root,
      runtime_path:
        isDefault && change.ociVersion ? `${release.bin}/${oci}` : ((await place?.(oci, path)) ?? path),
      monitor_path: (await place?.('conmon', monitor)) ?? monitor,
    };
    if (isDefault && !place && !change.ociVersion) handler.runtime_path = await findOnNode(remote, oci, path);
    if (differs(handler, next.handlers[name])) handlers[name] = handler;
  }

  const { path, content } = await readDropIn(remote);
  const draft = await release.write(path, crioDropIn(content, defaultHandler, handlers));
  return required(crioSettings(await dumpConfig(remote, unit, release.daemon, draft)));
}

/** Returns a function that picks a helper's path: the new bundle's copy, unless the node has its own or a newer one. */
async function bundledHelpers(
  remote: Remote,
  release: Release,
): Promise<(name: string, now: string) => Promise<string>> {
  const { folder } = await remote.ask(['crio_helpers_folder'], z.object({ folder: text }), {
    failsAs: 'blocked',
  });
  return async (name, now) => {
    const [own] = await describeOci(remote, [{ path: now, root: '' }]);
    if (own?.exists && !FROM_A_BUNDLE.test(own.found)) return own.found;
    const helper = release.find(name, `crio-${name}`);
    await release.requireVersion(helper);
    return release.installUnlessOlder(helper, `${folder}/${name}`, own?.found);
  };
}

/** A drop-in that sets the default OCI runtime back to the one that created the live containers. */
export async function dropInFor(
  remote: Remote,
  maker: OciRuntime,
): Promise<{ path: string; content: string }> {
  const config = required(readCrioConfig((await readConfigs(remote)).onDisk));
  const known = Object.keys(config.handlers).find((name) => {
    const { path, root } = ociOf(config, name);
    return root === maker.root && ociNameOf(path) === maker.name;
  });
  const monitor = textAt(config.handlers[config.defaultHandler], 'monitor_path');
  const handler = { runtime_path: maker.path, runtime_root: maker.root, monitor_path: monitor ?? '' };
  const { path, content } = await readDropIn(remote);
  return { path, content: crioDropIn(content, known ?? maker.name, known ? {} : { [maker.name]: handler }) };
}

/** The file in which belay sets the OCI runtime. It may not exist yet. */
async function readDropIn(remote: Remote): Promise<{ path: string; content: string }> {
  return remote.ask(['crio_settings'], z.object({ path: text, content: decoded.default('') }));
}

function differs(handler: Table, other: Table | undefined): boolean {
  return ['runtime_path', 'runtime_root', 'monitor_path'].some((key) => handler[key] !== other?.[key]);
}

function required<Config extends CrioConfig | RuntimeSettings>(config: Config | undefined): Config {
  if (!config) throw new BelayError('blocked', "CRI-O's configuration cannot be read");
  return config;
}
