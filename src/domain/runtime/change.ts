import {
  mustUnshadow,
  packagesStrandPods,
  runtimePackagesFor,
  type PackageFacts,
} from '../facts/packages.ts';
import type { RuntimeOptions, Spec } from '../spec.ts';
import { compareVersions, isOlder, sameMinor, seriesOf } from '../version.ts';
import { glibcNeededBy, hasStaticArchive } from './containerd-releases.ts';
import {
  isPlainOci,
  restartStrands,
  type RuntimeChange,
  type RuntimeProcess,
  type RuntimeSetup,
  type RuntimeSupply,
} from './runtime.ts';

/** The change that the spec asks of this runtime. Undefined if the runtime already matches the spec. */
export function runtimeChangeFor(
  spec: Spec,
  runtime: RuntimeProcess,
  setup: RuntimeSetup,
  { facts = {}, supply = {} }: { facts?: PackageFacts; supply?: RuntimeSupply } = {},
): RuntimeChange | undefined {
  const { name } = runtime;
  // A half-upgraded node's runtime may be down, and must still get its change.
  const from = runtime.version ?? setup.processVersion ?? runtime.versionOnDisk;
  const oci = setup.oci ?? setup.ociOnDisk;
  if (from === undefined || !oci) return undefined;

  const wanted =
    spec.runtime.version ?? (name === 'cri-o' ? crioFor(spec.to, from, runtime, supply) : undefined);
  const installs =
    wanted !== undefined &&
    (wanted !== runtime.version || runtime.stale || mustUnshadow(spec.runtime, facts));
  const option = isPlainOci(oci) && name !== 'docker' ? spec.runtime.oci : undefined;
  const ociTo = option?.name ?? oci.name;
  const hasOci = ociTo === oci.name && (option?.version ?? oci.version) === oci.version;
  if (!installs && hasOci) return undefined;

  const to = wanted ?? runtime.versionOnDisk ?? from;
  const packages = installs ? runtimePackagesFor(spec.runtime, facts) : undefined;
  // A bundle of CRI-O brings its own OCI runtimes, perhaps at other paths. So do some packages.
  const bringsOci = installs && (name === 'cri-o' || (packages && facts.runtimePackages?.haveOci) === true);
  const replacesOci = !hasOci || bringsOci;
  const isContainerdArchive = name === 'containerd' && installs && !packages;
  return {
    name,
    from,
    to,
    ociFrom: oci.name,
    ociTo,
    // A version that the user named overrides the one that the release bundles.
    ociVersion: replacesOci ? option?.version : undefined,
    ociAtLeast: ociTo === oci.name && option?.version === undefined ? oci.version : undefined,
    installs,
    packages,
    isStatic: (isContainerdArchive && needsStatic(to, spec.runtime, supply)) || undefined,
    recreatesPods:
      replacesOci || restartStrands(name, setup, to) || (packages !== undefined && packagesStrandPods(facts)),
  };
}

export function crioIsBehind(crio: string, kubernetes: string | undefined): boolean {
  return kubernetes !== undefined && !sameMinor(crio, kubernetes) && compareVersions(crio, kubernetes) < 0;
}

/** CRI-O follows Kubernetes' minor: to the release that the node has installed, or else to the newest. */
function crioFor(
  kubernetes: string | undefined,
  from: string,
  { versionOnDisk }: RuntimeProcess,
  { crioReleases = [] }: RuntimeSupply,
): string | undefined {
  if (kubernetes === undefined || !crioIsBehind(from, kubernetes)) return undefined;
  if (versionOnDisk !== undefined && sameMinor(versionOnDisk, kubernetes)) return versionOnDisk;
  return crioReleases.find((release) => sameMinor(release, kubernetes)) ?? `${seriesOf(kubernetes)}.0`;
}

/** A checksum in the settings identifies one archive, so belay cannot switch to the static one. */
function needsStatic(to: string, options: RuntimeOptions, { glibc, wantsStatic }: RuntimeSupply): boolean {
  if (options.static !== undefined || options.sha256 !== undefined) return false;
  if (wantsStatic) return hasStaticArchive(to);
  const needed = glibcNeededBy(to);
  return glibc !== undefined && needed !== undefined && isOlder(`${glibc}.0`, `${needed}.0`);
}
