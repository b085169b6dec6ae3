import { BelayError } from '../errors.ts';
import type { ComponentProgram } from '../facts/host-conditions.ts';
import type { Program } from '../facts/programs.ts';
import { kubernetesFilesOf, plannedRuntimeOf, stepOf, type NodePlan } from '../plan/node-plan.ts';
import type { OciName, RuntimeName } from '../runtime/runtime.ts';
import type { RuntimeOptions, Spec } from '../spec.ts';

/** What a download provides to a node. `release` is the container runtime's archive. */
export type Piece = Program | ComponentProgram | OciName | 'release' | 'etcd';

/** A file at its official address. */
export interface Download {
  url: string;
  checksumUrl: string;
  /** A checksum from the user. If it is set, belay does not need the checksum file. */
  sha256?: string;
}

/** A download on the Temporal worker's disk that matched its checksum. */
export interface Artifact {
  path: string;
  sha256: string;
  /** Where a node may find the same file. */
  url?: string;
}

export interface Artifacts {
  /** Fetches once, then serves from the cache. Throws `blocked` if the file is missing or corrupt. */
  fetch(download: Download): Promise<Artifact>;
  /** The latest release of a minor, such as `1.34`, by default of Kubernetes. Throws `blocked` if the source does not say. */
  newestPatch(series: string, product?: Product): Promise<string>;
}

/** The products whose download site names the newest release of each minor. */
export type Product = 'kubernetes' | 'cri-o';

export function isMissing(error: unknown): boolean {
  return error instanceof BelayError && error.details.id === 'download-missing';
}

/** Falls back to `.0` if the mirror names no newest release, since only that one is sure to exist. */
export function newestCrio(artifacts: Artifacts, series: string): Promise<string> {
  return artifacts.newestPatch(series, 'cri-o').catch((error: unknown) => {
    if (isMissing(error)) return `${series}.0`;
    throw error;
  });
}

const GITHUB = 'https://github.com';
const DOCKER_ARCH: Record<string, string | undefined> = { amd64: 'x86_64', arm64: 'aarch64' };

/** Everything that a visit of this node plan needs on its node. */
export function downloadsFor(nodePlan: NodePlan, { runtime: options }: Spec): [Piece, Download][] {
  const { kubeletTo, arch } = nodePlan;
  const { programs = [], packages } = kubernetesFilesOf(nodePlan) ?? {};
  const runtime = plannedRuntimeOf(nodePlan);
  const etcd = stepOf(nodePlan, 'restart-etcd');
  const repair = stepOf(nodePlan, 'repair');
  const downloads = programs
    .filter((name) => !packages?.programs.includes(name))
    .map((name): [Piece, Download] => [name, kubernetesDownload(name, kubeletTo, arch)]);
  if (etcd && !etcd.image) downloads.push(['etcd', etcdDownload(etcd.to, arch)]);
  if (runtime?.installs && !runtime.packages) {
    const archive = { ...options, static: runtime.isStatic ?? options.static };
    downloads.push(['release', runtimeDownload(runtime.name, runtime.to, arch, archive)]);
  }

  const { name, version, sha256 } = options.oci ?? {};
  const needsOci = runtime?.ociVersion !== undefined || repair?.failures.includes('oci-runtime-missing');
  if (needsOci && name && version) downloads.push([name, { ...ociDownload(name, version, arch), sha256 }]);
  return downloads;
}

export function kubernetesDownload(
  program: Program | ComponentProgram,
  version: string,
  arch: string,
): Download {
  const url = `https://dl.k8s.io/release/v${version}/bin/linux/${arch}/${program}`;
  return { url, checksumUrl: `${url}.sha256` };
}

export function etcdDownload(version: string, arch: string): Download {
  const release = `${GITHUB}/etcd-io/etcd/releases/download/v${version}`;
  return { url: `${release}/etcd-v${version}-linux-${arch}.tar.gz`, checksumUrl: `${release}/SHA256SUMS` };
}

export function runtimeDownload(
  name: RuntimeName,
  version: string,
  arch: string,
  options: RuntimeOptions,
): Download {
  if (name === 'docker') {
    const machine = DOCKER_ARCH[arch] ?? arch;
    const url = `https://download.docker.com/linux/static/stable/${machine}/docker-${version}.tgz`;
    // Docker publishes no checksum, so this file exists only if the mirror's maintainer has added it.
    return { url, checksumUrl: `${url}.sha256sum`, sha256: options.sha256 };
  }
  const archive = `containerd${options.static ? '-static' : ''}-${version}-linux-${arch}.tar.gz`;
  const url =
    name === 'containerd'
      ? `${GITHUB}/containerd/containerd/releases/download/v${version}/${archive}`
      : `https://storage.googleapis.com/cri-o/artifacts/cri-o.${arch}.v${version}.tar.gz`;
  return { url, checksumUrl: `${url}.sha256sum`, sha256: options.sha256 };
}

export function ociDownload(name: OciName, version: string, arch: string): Download {
  if (name === 'runc') {
    const release = `${GITHUB}/opencontainers/runc/releases/download/v${version}`;
    return { url: `${release}/runc.${arch}`, checksumUrl: `${release}/runc.sha256sum` };
  }
  // crun publishes no checksum, so this file exists only if the mirror's maintainer has added it.
  const url = `${GITHUB}/containers/crun/releases/download/${version}/crun-${version}-linux-${arch}`;
  return { url, checksumUrl: `${url}.sha256sum` };
}
