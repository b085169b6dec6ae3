import { COMPONENT_PROGRAMS } from '../facts/host-conditions.ts';
import { PROGRAMS } from '../facts/programs.ts';
import { glibcNeededBy } from '../runtime/containerd-releases.ts';
import type { RuntimeName } from '../runtime/runtime.ts';
import type { Spec } from '../spec.ts';
import { seriesOf } from '../version.ts';
import {
  etcdDownload,
  kubernetesDownload,
  newestCrio,
  ociDownload,
  runtimeDownload,
  type Artifacts,
  type Download,
} from './downloads.ts';

export interface MirrorSettings {
  /** Every hop, the target last. */
  versions: string[];
  arches: string[];
  runtime: RuntimeName;
  spec: Spec;
}

interface MirrorFile extends Download {
  /** Few nodes need this file, so it is no error if the download source lacks it. */
  isOptional?: boolean;
}

/** Every file that an upgrade with these settings may download, whether or not its nodes turn out to need it. */
export async function mirrorContents(
  artifacts: Artifacts,
  { versions, arches, runtime, spec }: MirrorSettings,
): Promise<MirrorFile[]> {
  const options = spec.runtime;
  const { version: named, oci } = options;
  // Each hop takes CRI-O to the newest release of its minor. The last hop uses --runtime-version, if given.
  const hops = runtime === 'cri-o' ? versions.slice(0, named ? -1 : undefined) : [];
  const following = await Promise.all(hops.map((version) => newestCrio(artifacts, seriesOf(version))));
  const leavesChoice = runtime === 'containerd' && options.static === undefined && !options.sha256;
  return arches.flatMap((arch) => [
    ...versions.flatMap((version) => PROGRAMS.map((program) => kubernetesDownload(program, version, arch))),
    // For the rehearsal on a copy of the control plane.
    ...versions.flatMap((version) =>
      COMPONENT_PROGRAMS.map((program) => ({
        ...kubernetesDownload(program, version, arch),
        isOptional: true,
      })),
    ),
    ...following.map((version) => runtimeDownload(runtime, version, arch, {})),
    ...(named ? [runtimeDownload(runtime, named, arch, options)] : []),
    // The static build, for nodes whose glibc is too old.
    ...(named && leavesChoice && glibcNeededBy(named)
      ? [{ ...runtimeDownload(runtime, named, arch, { static: true }), isOptional: true }]
      : []),
    ...(oci?.version ? [{ ...ociDownload(oci.name, oci.version, arch), sha256: oci.sha256 }] : []),
    ...(spec.etcd?.version ? [etcdDownload(spec.etcd.version, arch)] : []),
  ]);
}
