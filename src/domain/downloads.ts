export const PROGRAMS = ['kubeadm', 'kubelet', 'kubectl'] as const;

export type Program = (typeof PROGRAMS)[number];

/** A file at its official address. */
export interface Download {
  url: string;
  checksumUrl: string;
}

/** A download on the worker's disk that matched its checksum. */
export interface Artifact {
  path: string;
  sha256: string;
}

export interface Artifacts {
  /** Fetches once, then serves from the cache. Throws `blocked` if the file is missing or corrupt. */
  fetch(download: Download): Promise<Artifact>;
}

export function kubernetesDownload(program: Program, version: string, arch: string): Download {
  const url = `https://dl.k8s.io/release/v${version}/bin/linux/${arch}/${program}`;
  return { url, checksumUrl: `${url}.sha256` };
}
