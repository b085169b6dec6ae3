import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { z } from 'zod';
import {
  COMPONENT_PROGRAMS,
  PURPOSES,
  type Conditions,
  type NamedFile,
  type Place,
} from '../../../domain/facts/host-conditions.ts';
import type { Remote } from '../remote.ts';
import { shortNamesIn } from '../runtimes/cri-o-registries.ts';
import { flag, lines, text } from '../shapes.ts';
import { isInItsOwnFile, manifestsOf } from '../static-pods/manifests.ts';
import { missingCniPlugins } from './cni-plugins.ts';
import { documentsIn, shownFiles, type ShownFile } from './files.ts';
import { followFiles } from './named-files.ts';
import { SETTINGS, settingsIn } from './settings.ts';

const whole = z.string().regex(/^\d+$/).transform(Number);

const PLACE = z
  .string()
  .transform((line) => line.split('|'))
  .pipe(z.tuple([z.enum(PURPOSES), whole, whole, whole, whole, whole, z.string(), z.string()], z.string()))
  .transform(([purpose, blockBytes, free, total, freeInodes, inodes, traits, mount, ...path]): Place => ({
    purpose,
    path: path.join('|'),
    mount,
    freeBytes: free * blockBytes,
    totalBytes: total * blockBytes,
    freeInodes: inodes > 0 ? freeInodes : undefined,
    isWritable: traits.includes('writable'),
    isNoexec: traits.includes('noexec'),
  }));

const SEEN = SETTINGS.extend({
  now: text.pipe(whole),
  hostname: text,
  kernel: text,
  system: text,
  selinux: flag.default(false),
  swap: lines,
  sysctl: lines,
  place: z.array(PLACE),
  holder: text.optional(),
  fapolicydReadsFiles: flag.optional(),
  etcdKibibytes: text.transform(Number).optional(),
  etcdQuota: text.transform(Number).optional(),
  etcdIsStale: flag.default(false),
  missingPatches: text.optional(),
  editedUnit: lines,
  patch: shownFiles,
  kubeadmFile: shownFiles,
  readOnlyProgram: text.optional(),
  readOnlyConfig: text.optional(),
  configVersion: lines,
  shortNameMode: lines,
  registries: shownFiles,
});

export async function readConditions(
  remote: Remote,
  patches = '',
  alsoNamed: NamedFile[] = [],
): Promise<Conditions> {
  const askedAtMs = Date.now();
  const seen = await remote.ask(['inspect_conditions', patches], SEEN);
  const nowMs = seen.now * 1000;
  const aheadMs: Conditions['aheadMs'] = [nowMs - Date.now(), nowMs + 1000 - askedAtMs];

  const { pods, kubelet, named, kubeconfigs, missing } = settingsIn(seen, alsoNamed);
  const [{ certificates, missingFiles }, plugins] = await Promise.all([
    followFiles(remote, named, kubeconfigs),
    kubelet ? missingCniPlugins(remote) : [],
  ]);

  const { hostname, kernel, system, etcdKibibytes, etcdQuota, etcdIsStale } = seen;
  return {
    nowMs,
    aheadMs,
    hostname,
    kernel,
    system: system.trim(),
    hasSeLinux: seen.selinux,
    swaps: seen.swap,
    sysctls: Object.fromEntries(
      seen.sysctl.map((line) => line.replaceAll('/', '.').split('=', 2) as [string, string]),
    ),
    places: seen.place,
    packageLockHolder: seen.holder,
    fapolicydReadsFiles: seen.fapolicydReadsFiles,
    runtimeFiles: {
      readOnly: { program: seen.readOnlyProgram, config: seen.readOnlyConfig },
      configVersion: seen.configVersion.map(Number)[0],
      shortNames: shortNamesIn(seen.registries, seen.shortNameMode),
    },
    etcd: etcdKibibytes
      ? { bytesOnDisk: etcdKibibytes * 1024, quotaBytes: etcdQuota || undefined, isStale: etcdIsStale }
      : undefined,
    kubelet,
    manifests: manifestsOf(pods),
    strayManifests: pods.filter((pod) => !isInItsOwnFile(pod)).map(({ path }) => path),
    staticPodsDigest: digestOfFields(
      seen.manifest.filter(({ path }) => !pods.some((pod) => pod.path === path)),
    ),
    kubeadmFiles: Object.fromEntries(seen.kubeadmFile.map(({ path, content }) => [path, content])),
    patches: patchesIn(seen.patch),
    missingPatches: seen.missingPatches,
    editedUnits: seen.editedUnit,
    certificates,
    missingFiles: [...missing, ...missingFiles, ...plugins],
  };
}

/** Values are left out, since many name the node. */
function digestOfFields(files: ShownFile[]): string {
  const fields = JSON.stringify(
    files.map(({ path, content }) => ({ [path]: documentsIn(content) })),
    (_, value: unknown) => (typeof value === 'object' ? value : typeof value),
  );
  return createHash('sha256').update(fields).digest('hex');
}

function patchesIn(files: ShownFile[]): Conditions['patches'] {
  const texts = ['kubeletconfiguration', 'etcd', ...COMPONENT_PROGRAMS].map((target): [string, string] => {
    const own = files.filter(({ path }) => posix.basename(path).startsWith(target));
    return [target, own.map(({ content }) => content).join('\n')];
  });
  return Object.fromEntries(texts.filter(([, content]) => content !== ''));
}
