/** What is asked of a host to foresee how its upgrade will go. None of it changes the host. */
import type { RuntimeFiles } from '../runtime/runtime.ts';
import { valueAt, valueOf, type Config, type Flag } from './flags-and-config.ts';

export interface Conditions {
  /** By its own clock. */
  nowMs: number;
  /** How far its clock is ahead of ours: at least, and at most. */
  aheadMs: [least: number, most: number];
  hostname: string;
  kernel: string;
  /** Its distribution and C library. */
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
  /** Only where systemd runs it. */
  kubelet?: KubeletSetup;
  /** By component. */
  manifests: Record<string, Manifest | undefined>;
  /** Further files in the folder of manifests that define one of those pods. */
  strayManifests: string[];
  /** The text of the patches that kubeadm will be given, by their target. */
  patches: Record<string, string | undefined>;
  /** Files of the kubelet's unit that belong to a package of Kubernetes, and are not as it brought them. */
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
  /** Those that its unit's files would give it at its next start. */
  flags: Flag[];
  /** Undefined while it does not run. */
  runningFlags?: Flag[];
  configPath: string;
  config: Config;
  /** What the files of `--config-dir` lay over that. */
  dropIns: Config;
  configModifiedMs: number;
  /** Why that file cannot be read. */
  configFlaw?: string;
  checkpoints: { path: string; policy: string }[];
}

/** Of a static pod, all that kubeadm's configuration or a hand edit sets. */
export interface Manifest {
  path: string;
  flags: Flag[];
  /** As JSON, under names such as `volume audit`, `mount /var/log`, `env NO_PROXY` and `resources`. */
  parts: Record<string, string | undefined>;
  /** Where on the host its `--data-dir` is. */
  dataFolder?: string;
}

/** These parts say only how a probe asks, such as `tcpSocket`. Its path and times differ between kubeadm's releases. */
export const PROBES = ['livenessProbe', 'readinessProbe', 'startupProbe'] as const;
/** As every kubeadm writes it. */
export const PLAIN_PROBE = 'httpGet';

export interface Intended {
  manifests: Record<string, Manifest | undefined>;
  /** Whether that kubeadm is of the manifests' minor version. Another may write other flags. */
  isExact: boolean;
}

export interface NamedFile {
  path: string;
  /** Such as `the kubelet's --client-ca-file`. */
  namedBy: string;
}

export interface Certificate extends NamedFile {
  validFromMs: number;
  validToMs: number;
  /** `kubeadm upgrade` renews it, for which the key of its authority must be on the node. */
  isRenewed: boolean;
}

export const COMPONENT_PROGRAMS = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'] as const;

export type ComponentProgram = (typeof COMPONENT_PROGRAMS)[number];

export interface Trial {
  program: 'kubelet' | 'kubeadm' | ComponentProgram;
  flags: Flag[];
  config?: Config;
}

export interface Rejection {
  /** A `field` is only ignored. A `setting` is whatever else the program refuses. */
  kind: 'flag' | 'gate' | 'plugin' | 'field' | 'setting';
  name: string;
  /** In the program's words. */
  said: string;
}

/** A flag overrides the drop-ins, and they the file. */
export function kubeletSetting(
  { flags, config, dropIns }: KubeletSetup,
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

/** Where a kubelet's configuration has what was rejected. */
export function fieldPathOf({ kind, name }: Pick<Rejection, 'kind' | 'name'>): string[] {
  return kind === 'gate' ? ['featureGates', name] : name.split('.');
}
