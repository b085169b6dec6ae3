import type { BelayError } from '../errors.ts';
import type { RuntimePackages } from '../facts/packages.ts';
import { isOlder, majorOf, sameMinor } from '../version.ts';

export const RUNTIME_NAMES = ['containerd', 'cri-o', 'docker'] as const;

export type RuntimeName = (typeof RUNTIME_NAMES)[number];

export const OCI_NAMES = ['runc', 'crun'] as const;

export type OciName = (typeof OCI_NAMES)[number];

export interface RuntimeProcess {
  name: RuntimeName;
  /** From a real answer over CRI, or from Docker; undefined if there was none. */
  version: string | undefined;
  versionOnDisk: string | undefined;
  /** The process is older than its file. */
  stale: boolean;
}

/** A program that makes containers for the runtime. */
export interface OciRuntime {
  /** runc, crun, or the name of its file. */
  name: string;
  /** As it is configured: a bare name is looked up in PATH. */
  path: string;
  /** Where it keeps its records of containers. Empty where the runtime decides that. */
  root: string;
  exists: boolean;
  version?: string;
}

/** A shim or a conmon. It outlives its runtime, and goes on calling the OCI runtime that it began with. */
export interface Monitor {
  /** A shim's; conmon's does not matter. */
  version?: string;
  oci: OciRuntime;
}

/** What a runtime's containers depend on. It is read from processes, so a hung runtime has one too. */
export interface RuntimeSetup {
  processVersion: string | undefined;
  /** Files that are newer than the process. */
  changedConfig: string[];
  /** What makes new containers now, and what would after a restart. Undefined where that cannot be read. */
  oci: OciRuntime | undefined;
  ociOnDisk: OciRuntime | undefined;
  /** One for each kind that is alive. */
  monitors: Monitor[];
  /** Containers whose processes live, though the runtime says that they do not. */
  orphans: string[];
  /** Of the configuration that its next start would load. */
  onDisk?: { digest: string; cgroupDriver?: string; disablesCri?: boolean; sandboxImage?: string };
}

/** What an upgrade does to a node's runtime. */
export interface RuntimeChange {
  name: RuntimeName;
  from: string;
  to: string;
  ociFrom: string;
  ociTo: string;
  /** Set where a release of the OCI runtime is installed. */
  ociVersion?: string;
  /** The version that the OCI runtime has, where no other was asked for. It may rise, and never fall. */
  ociAtLeast?: string;
  /** Whether a release of the runtime is installed. */
  installs: boolean;
  /** Set where the release comes from the node's own repositories. Otherwise it is an archive. */
  packages?: RuntimePackages;
  /** Set where the node needs containerd's static archive, though the settings do not ask for it. */
  isStatic?: true;
  /** Whether DaemonSet and static pods are removed first, as they depend on what changes. */
  recreatesPods: boolean;
}

/** What decides which release a node gets, where the settings leave that open. */
export interface RuntimeSupply {
  /** The release of each minor that CRI-O follows Kubernetes to. */
  crioReleases?: string[];
  /** The version of the node's glibc. */
  glibc?: string;
  /** Its inventory sets Kubespray's `containerd_static_binary`. */
  wantsStatic?: boolean;
}

/** What a node's files mean for another release of its runtime. */
export interface RuntimeFiles {
  /** The runtime's program, and containerd's configuration, where they cannot be replaced. */
  readOnly: { program?: string; config?: string };
  /** The version of the format of containerd's root file. */
  configVersion?: number;
  shortNames?: ShortNames | BelayError;
}

/** How CRI-O finds an image whose name has no registry. */
export interface ShortNames {
  searchRegistries: string[];
  /** Names, with no tag, that each stand for one image. */
  aliases: string[];
  /** False where `short_name_mode` is `disabled`. */
  isEnforced: boolean;
}

/** What a pod does that another release of the runtime may not accept. */
export interface RuntimeUse {
  /** The names, with no tag, of its images that have no registry. */
  shortImages: string[];
  /** It writes a drop-in for containerd in the newest format that containerd knows, as NVIDIA's toolkit does. */
  writesDropIn: boolean;
}

export function ociNameOf(path: string): string {
  const file = path.split('/').at(-1) ?? path;
  return OCI_NAMES.find((name) => new RegExp(`(^|[-.])${name}($|[-.])`).test(file)) ?? file;
}

/** crun's versions may have two parts. */
export function isOlderOci(version: string, than: string): boolean {
  const inFull = (text: string): string => [...text.split('.'), '0'].slice(0, 3).join('.');
  return isOlder(inFull(version), inFull(than));
}

/** Any other, such as NVIDIA's, does more than runc or crun could in its place. */
export function isPlainOci({ name }: OciRuntime): boolean {
  return OCI_NAMES.some((plain) => plain === name);
}

/** Two copies of one program can see to each other's containers, if they keep the same records. */
function sharesContainers(a: OciRuntime, b: OciRuntime): boolean {
  return a.name === b.name && a.root === b.root;
}

/** Whether live containers would be lost to a runtime of this version, started on the files as they are. */
export function restartStrands(name: RuntimeName, setup: RuntimeSetup, version: string | undefined): boolean {
  const { monitors, processVersion } = setup;
  // Docker stops its containers with itself. Its live-restore is seldom on, and spans only patch releases.
  if (name === 'docker') return true;
  if (monitors.length === 0) return false;
  if (version === undefined || monitors.some(({ oci }) => !oci.exists)) return true;
  if (name === 'containerd') {
    return monitors.some((shim) => shim.version === undefined || majorOf(shim.version) !== majorOf(version));
  }
  // CRI-O stops every container when it finds its minor version changed.
  return (
    (processVersion !== undefined && !sameMinor(processVersion, version)) || forgottenOci(setup) !== undefined
  );
}

/** CRI-O asks its present default about every container. This is what made them, if a restart would ask another. */
export function forgottenOci({ oci, ociOnDisk, monitors }: RuntimeSetup): OciRuntime | undefined {
  if (!ociOnDisk) return undefined;
  const makers = monitors.map((monitor) => monitor.oci);
  // Others may belong to a RuntimeClass. A hung CRI-O does not say which its default was.
  const maker =
    makers.find((each) => sharesContainers(each, oci ?? ociOnDisk)) ?? (oci ? undefined : makers[0]);
  return maker && !sharesContainers(maker, ociOnDisk) ? maker : undefined;
}

export function missingOciRuntimes({ oci, ociOnDisk, monitors }: RuntimeSetup): OciRuntime[] {
  const used = [...monitors.map((monitor) => monitor.oci), oci, ociOnDisk];
  const missing = used.flatMap((each) => (each && !each.exists ? [[each.path, each] as const] : []));
  return [...new Map(missing).values()];
}
