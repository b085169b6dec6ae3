/** What a host says of itself. */
import type { DistributionLayout } from '../distributions/layouts.ts';
import type { Feature } from '../proof/features.ts';
import type { NetworkTarget } from '../proof/network.ts';
import type { RuntimeName } from '../runtime/runtime.ts';
import type { ComponentSettings } from './cluster.ts';
import type { MachineIds } from './machine-ids.ts';
import type { PackageFacts, PackageManager } from './packages.ts';
import type { Program } from './programs.ts';

export interface HostFacts extends MachineIds, PackageFacts {
  /** As release URLs spell it: amd64, arm64. */
  arch: string;
  layout: Layout;
  hasControlPlane: boolean;
  /** Its system is a read-only image. */
  isImmutable?: boolean;
  cgroupVersion?: 1 | 2;
  /** Programs that belay needs on the node and did not find. */
  missingTools: string[];
  /** Which of Kubernetes' programs are installed. */
  programs: Program[];
  /** Which of those belong to a package of their own name. */
  packaged: Program[];
  /** The distribution's folder of kubeadm patches, if it holds any. */
  patches?: string;
}

/** The independent ways in which hosts differ, as detected on the running system. */
export interface Layout {
  runtime: RuntimeName | 'unknown';
  installer: 'binaries' | PackageManager | 'container' | 'image' | 'another package';
  /** Of the kubelet: a unit, a Docker container, or a task of containerd. */
  supervisor: 'systemd' | 'container' | 'task' | 'unknown';
  controlPlane: DistributionLayout | 'unknown';
  /** `external` means a control-plane node with no etcd member of its own. */
  etcd: 'static-pod' | 'host-service' | 'container' | 'external' | 'none';
}

/** What worked on a node before belay changed it. */
export interface Baseline {
  /** The Node's name, for a restore that has no API to ask. */
  node?: string;
  kubeletVersion: string;
  /** Empty if the runtime did not answer, as on a node that is being repaired. */
  runtimeVersion: string;
  runtimeStale: boolean;
  /** The image that probe pods run. */
  sandboxImage: string;
  /** Its ready DaemonSet and static pods. */
  residents: NodeBoundPod[];
  /** The network targets that a pod on the node could reach. */
  network: NetworkTarget[];
  /** No probe pod could test every target, so `network` may omit some that worked. */
  isNetworkUnknown?: boolean;
  /** Absent in the backups of release 0.1.0, and for a node that is being repaired. */
  features?: Feature[];
  /** Only in a migration. */
  cgroupVersion?: 1 | 2;
}

export interface NodeBoundPod {
  kind: 'DaemonSet' | 'static pod';
  /** Set for a DaemonSet kind that an operator defines, as OpenKruise does. */
  apiVersion?: string;
  namespace: string;
  name: string;
  /** Set for a static pod of the site's whose manifest belay has seen, and so can tell if its owner removes it. */
  hasManifest?: boolean;
}

export interface KubeletProcess {
  /** Of the running process, not of the file on disk. */
  version: string | undefined;
  /** Changes with every start. */
  instance: string;
  /** By the node's clock, rounded down to a second. */
  startedAtMs: number;
  /** Whether it passes its own health check. */
  healthy: boolean;
  /** Set if the kubelet's file has been replaced: the new file's version, or empty if that file does not run. */
  replacedBy?: string;
}

/** `ended` means that the kubelet has exited, and nothing on the node will restart it. */
export const KUBELET_AT_BOOT = ['not-started', 'before-runtime', 'after-runtime', 'ended'] as const;

export type KubeletAtBoot = (typeof KUBELET_AT_BOOT)[number];

export interface MachineState {
  /** Whether the kubelet waits for its runtime or is restarted on exit. Undefined if an image's script decides. */
  kubeletOutlastsRuntime?: boolean;
  missingSlices: string[];
}

export interface Declared {
  /** The settings in the kubeadm configuration that the distribution left on the node, if that can be read. */
  file?: ComponentSettings;
  /** The settings in the live manifests. */
  live: ComponentSettings;
  missingFiles: string[];
}

export interface Component {
  name: string;
  /** Why the runtime listed no containers, so that nothing is known of this one. */
  whyUnlisted?: string;
  /** Why the runtime did not describe its container, so that its version is not known. */
  whyUndescribed?: string;
  /** Undefined while it has no running container. */
  containerId: string | undefined;
  version: string | undefined;
  /** The running process's `--emulated-version`. */
  emulates?: string;
  /** Set if a soak has given its manifest that flag, and it can still go back: the version that it had before. */
  soakedFrom?: string;
  healthy: boolean;
  /** The component is not a static pod, so the kubelet does not report it. */
  isStandalone?: boolean;
}
