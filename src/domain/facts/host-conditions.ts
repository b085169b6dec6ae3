/** What belay reads from a host to predict how its upgrade will go. Reading it changes nothing on the host. */
import type { Certificate } from '../certificates/certificate.ts';
import type { RuntimeFiles } from '../runtime/runtime.ts';
import { CRI_SOCKET, type ClusterNode } from './cluster.ts';
import { valueAt, valueOf, type Config, type Flag } from './flags-and-config.ts';

export interface Conditions {
  /** By the host's clock. */
  nowMs: number;
  /** The lower and upper bounds on how far the host's clock is ahead of belay's. */
  aheadMs: [least: number, most: number];
  hostname: string;
  kernel: string;
  /** The host's Linux distribution and C library. */
  system: string;
  /** Enforcing or permissive. */
  hasSeLinux?: boolean;
  swaps: string[];
  sysctls: Record<string, string | undefined>;
  places: Place[];
  packageLockHolder?: string;
  /** Set where fapolicyd is enforcing. */
  fapolicydReadsFiles?: boolean;
  runtimeFiles?: RuntimeFiles;
  etcd?: { bytesOnDisk: number; quotaBytes?: number; isStale: boolean };
  /** Set only if systemd runs the kubelet. */
  kubelet?: KubeletSetup;
  /** By component. */
  manifests: Record<string, Manifest | undefined>;
  /** Other files in the manifests folder that define one of the same pods again. */
  strayManifests: string[];
  /** Nodes share this digest if their other manifests have the same names and the same fields. */
  staticPodsDigest?: string;
  /** The kubelet's files that kubeadm reads, by path. Of config.yaml it needs no content. */
  kubeadmFiles?: Record<string, string>;
  /** The text of the patches that kubeadm will be given, by their target. */
  patches: Record<string, string | undefined>;
  /** The folder that `kubeadm.patches` names, if the node lacks it. */
  missingPatches?: string;
  /** The kubelet's unit files that a Kubernetes package owns, and that have been edited since it installed them. */
  editedUnits: string[];
  certificates: Certificate[];
  missingFiles: NamedFile[];
}

export const PURPOSES = ['programs', 'runtime', 'state', 'kubeadm', 'kubelet', 'images'] as const;

/** A folder that an upgrade writes to, and its file system. */
export interface Place {
  purpose: (typeof PURPOSES)[number];
  path: string;
  mount: string;
  freeBytes: number;
  totalBytes: number;
  /** Undefined where the file system has no fixed number. */
  freeInodes?: number;
  isWritable: boolean;
  isNoexec: boolean;
}

export interface KubeletSetup {
  /** The flags that the kubelet's unit files would give it at its next start. */
  flags: Flag[];
  /** Undefined while the kubelet is not running. */
  runningFlags?: Flag[];
  configPath: string;
  config: Config;
  /** The settings in `--config-dir`, which override `config`. */
  dropIns: Config;
  configModifiedMs: number;
  /** Why the file at `configPath` cannot be read. */
  configFlaw?: string;
  checkpoints: { path: string; policy: string }[];
}

export type KubeletSettings = Pick<KubeletSetup, 'flags' | 'config' | 'dropIns'>;

/** The parts of a static pod's manifest that kubeadm's configuration or a hand edit can set. */
export interface Manifest {
  path: string;
  flags: Flag[];
  /** As JSON, under names such as `volume audit`, `mount /var/log`, `env NO_PROXY` and `resources`. */
  parts: Record<string, string | undefined>;
  /** Where on the host its `--data-dir` is. */
  dataFolder?: string;
}

/** `Manifest.parts` holds only a probe's type, such as `tcpSocket`, since its path and timings vary with kubeadm. */
export const PROBES = ['livenessProbe', 'readinessProbe', 'startupProbe'] as const;
/** The probe type that every version of kubeadm writes. */
export const PLAIN_PROBE = 'httpGet';

export interface Intended {
  manifests: Record<string, Manifest | undefined>;
  /** Whether the kubeadm that wrote these is of the live manifests' minor. Another minor may write other flags. */
  isExact: boolean;
  /** The installed kubeadm's. */
  version?: string;
}

export interface NamedFile {
  path: string;
  /** Such as `the kubelet's --client-ca-file`. */
  namedBy: string;
}

/** On a control-plane node, kubeadm pulls images through the socket that the Node's annotation names. */
export function filesNamedOn({ role, criSocket }: ClusterNode): NamedFile[] {
  const path = criSocket?.replace(/^unix:\/\//, '');
  return role === 'control-plane' && path?.startsWith('/')
    ? [{ path, namedBy: `its Node's ${CRI_SOCKET}` }]
    : [];
}

export const COMPONENT_PROGRAMS = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'] as const;

export type ComponentProgram = (typeof COMPONENT_PROGRAMS)[number];

export interface Trial {
  program: 'kubelet' | 'kubeadm' | ComponentProgram;
  flags: Flag[];
  config?: Config;
}

export interface Rejection {
  /** The program ignores a rejected `field` and still starts. `setting` covers any other refusal. */
  kind: 'flag' | 'gate' | 'plugin' | 'field' | 'setting';
  name: string;
  /** In the program's words. */
  said: string;
}

/** How far a kubelet got on the node's own files. */
export interface KubeletStart {
  /** Its last words, if it exited for a reason of its own. */
  failure?: string;
  /** It exited before it had surely read its static pods. */
  endedEarly?: boolean;
  /** The static pods' manifests that it would not run. */
  refused: { path: string; said: string }[];
}

/** A flag overrides the drop-ins, which override the configuration file. */
export function kubeletSetting(
  { flags, config, dropIns }: KubeletSettings,
  flag: string,
  ...field: string[]
): string | undefined {
  const given = valueOf(flags, flag);
  if (given !== undefined) return given;
  const value = valueAt(dropIns, ...field) ?? valueAt(config, ...field);
  return typeof value === 'string' ? value || undefined : JSON.stringify(value ?? undefined);
}

/** A flag with no value turns its setting on. */
export function isOn(setting: string | undefined, byDefault: boolean): boolean {
  return setting === undefined ? byDefault : !/^(false|f|0)$/i.test(setting);
}

/** The path of a rejected setting in the kubelet's configuration. */
export function fieldPathOf({ kind, name }: Pick<Rejection, 'kind' | 'name'>): string[] {
  return kind === 'gate' ? ['featureGates', name] : name.split('.');
}
