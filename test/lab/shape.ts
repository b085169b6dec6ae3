import { ETCD } from './cache/etcd-releases.ts';
import { CONTAINERD, type RuntimeChoice } from './runtime/choice.ts';

export interface Shape {
  controlPlanes: number;
  workers: number;
  /** The Kubernetes version that the cluster starts on. */
  version: string;
  /** Further versions to put in the mirror and the image registry. */
  targets: string[];
  /** The version of stacked etcd. kubeadm is pinned to it, so an upgrade asks for no other. */
  etcd: string;
  /** The container runtime that every node starts on. */
  runtime: RuntimeChoice;
  /** Whether the mirror gets containerd, runc and crun. It does anyway for containerd from release files. */
  runtimeReleases: boolean;
  /** Lays the cluster out as Kubespray does, with this etcd as a service on each control plane and on further machines. */
  kubespray?: { etcd: string; etcdMachines: number };
  /** Runs everything in Docker's containers, as RKE1 does. */
  rke?: boolean;
  /** With false, kubeadm installs neither CoreDNS nor kube-proxy. */
  addons?: boolean;
  /** Whether the nodes can be made to boot images with BusyBox. */
  images?: boolean;
  /** The nodes that get Kubernetes from packages, by name. */
  packages?: Record<string, 'apt' | 'dnf' | 'zypper'>;
  /** Adds the worker `vm1`, which has its own kernel under QEMU. */
  vm?: VmOptions;
}

export interface VmOptions {
  swap?: boolean;
  /** Enforcing. */
  selinux?: boolean;
  fapolicyd?: boolean;
  /** It boots Debian 12's kernel with cgroup v1. Not with SELinux or fapolicyd, which do not know that kernel's files. */
  cgroupV1?: boolean;
}

export interface NodeSpec {
  name: string;
  role: 'control-plane' | 'worker' | 'etcd';
  address: string;
  podSubnet: string;
  runtime: RuntimeChoice;
  vm?: VmOptions;
}

export const OPERATOR_ADDRESS = '10.77.0.1';
export const REGISTRY_PORT = 5000;
export const REGISTRY = `${OPERATOR_ADDRESS}:${REGISTRY_PORT}`;
export const MIRROR_URL = `http://${REGISTRY}/mirror`;

const KUBERNETES = {
  containerd: { version: '1.33.4', targets: ['1.34.3'] },
  docker: { version: '1.33.4', targets: ['1.34.3'] },
  rke: { version: '1.22.4', targets: ['1.23.5', '1.23.6'] },
  // CRI-O follows the Kubernetes minor.
  'cri-o': { version: '1.30.3', targets: ['1.31.4'] },
};

export function completeShape(wanted: Partial<Shape>): Shape {
  const { controlPlanes = 1, workers = 2, runtime = { name: wanted.rke ? 'docker' : 'containerd' } } = wanted;
  const usual = KUBERNETES[wanted.rke ? 'rke' : runtime.name];
  const { version = usual.version, targets = usual.targets, etcd = ETCD.older } = wanted;
  requireCount('control planes', controlPlanes, 1, 9);
  requireCount('workers', workers, 0, 200);
  for (const each of [version, ...targets]) {
    if (!/^\d+\.\d+\.\d+$/.test(each)) throw new Error(`"${each}" is not a version such as 1.33.4.`);
  }
  if (wanted.vm && (runtime.name !== 'containerd' || wanted.kubespray || wanted.packages || wanted.images)) {
    throw new Error('The virtual machine joins only a plain kubeadm cluster on containerd.');
  }
  const containerd = runtime.name === 'containerd' ? runtime.version : undefined;
  const known: string[] = Object.values(CONTAINERD);
  if (containerd !== undefined && !known.includes(containerd)) {
    throw new Error(`The lab has no containerd ${containerd}, only ${known.join(', ')}.`);
  }
  const runtimeReleases = containerd !== undefined || (wanted.runtimeReleases ?? false);
  return { ...wanted, controlPlanes, workers, version, targets, etcd, runtime, runtimeReleases };
}

/** cp1, cp2, … from 10.77.0.11, w1, w2, … from 10.77.0.21, vm1 at 10.77.0.221, and e1, e2, … from 10.77.0.231. */
export function machinesOf(shape: Shape): NodeSpec[] {
  const series = (count: number, prefix: string, role: NodeSpec['role'], firstOctet: number) =>
    Array.from({ length: count }, (_, index) => ({
      name: `${prefix}${index + 1}`,
      role,
      address: `10.77.0.${firstOctet + index}`,
      podSubnet: `10.78.${firstOctet + index}.0/24`,
      runtime: shape.runtime,
    }));
  return [
    ...series(shape.controlPlanes, 'cp', 'control-plane', 11),
    ...series(shape.workers, 'w', 'worker', 21),
    ...series(shape.vm ? 1 : 0, 'vm', 'worker', 221).map((node) => ({ ...node, vm: shape.vm })),
    ...series(shape.kubespray?.etcdMachines ?? 0, 'e', 'etcd', 231),
  ];
}

function requireCount(what: string, count: number, least: number, most: number): void {
  if (!Number.isInteger(count) || count < least || count > most) {
    throw new Error(`The number of ${what} must be a whole number from ${least} to ${most}.`);
  }
}
