/** What the mirror has when a shape asks for `runtimeReleases`. Each is the version in that Debian suite. */
export const CONTAINERD = { v1_6: '1.6.20', v1_7: '1.7.24', v2: '2.1.9' } as const;
/** containerd supports neither 1.7 to 2.1 nor a move down a minor, and Debian has no release between. */
export const ANY_JUMP = ['--ignore', 'runtime-jump'];
/** Nodes that run containerd from release files start on the older one. */
export const RUNC = { older: '1.4.0', newer: '1.4.1' } as const;
/** Nodes start on Debian's package. The mirror has both. */
export const DOCKER = { older: '20.10.24', packaged: '26.1.5' } as const;
export const CRUN = '1.21';
/** The two sides of the change of default from runc to crun. The lab has them only as given bundles. */
export const CRIO = { older: '1.30.10', newer: '1.31.0' } as const;

export const OCI_RUNTIME_CHOICES = ['runc', 'crun', 'built-in'] as const;

export interface ContainerdChoice {
  name: 'containerd';
  /** Release files of this version in /usr/local/bin. Without it, Debian's package. */
  version?: string;
}

export interface CrioChoice {
  name: 'cri-o';
  version: string;
  /**
   * "runc" and "crun" are chosen in a drop-in. "built-in" takes the choice out of the bundle's drop-in,
   * which leaves it to the binary. Without this the bundle's drop-in decides.
   */
  ociRuntime?: (typeof OCI_RUNTIME_CHOICES)[number];
}

export type RuntimeChoice = ContainerdChoice | CrioChoice | { name: 'docker'; version?: undefined };

export function serviceOf(runtime: RuntimeChoice): 'containerd' | 'crio' | 'docker' {
  return runtime.name === 'cri-o' ? 'crio' : runtime.name;
}

/** Reads NAME[@VERSION][:OCI_RUNTIME], such as "containerd@1.7.24" or "cri-o@1.30.10:runc". */
export function parseRuntime(text: string): RuntimeChoice {
  const [, name, version, oci] = /^([\w-]+)(?:@([\d.]+))?(?::([\w-]+))?$/.exec(text) ?? [];
  const ociRuntime = OCI_RUNTIME_CHOICES.find((each) => each === oci);
  if (name === 'containerd' && !oci) return { name, version };
  if (text === 'docker') return { name: text };
  if (name === 'cri-o' && ociRuntime === oci) return { name, version: version ?? CRIO.older, ociRuntime };
  throw new Error(
    `"${text}" is none of docker, containerd[@VERSION] and cri-o[@VERSION][:${OCI_RUNTIME_CHOICES.join('|')}].`,
  );
}
