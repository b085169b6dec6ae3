/** The file of kubelet flags that kubeadm writes when a node joins, and edits in an upgrade. */
import { minorOf } from '../../version.ts';

export const KUBEADM_FLAGS_FILE = '/var/lib/kubelet/kubeadm-flags.env';

/** Only the kubeadm of that one minor takes each out, and a worker may skip it. Later kubelets reject them. */
const DROPPED_IN: [minor: number, flag: string][] = [
  [26, 'container-runtime'],
  [35, 'pod-infra-container-image'],
];

/** The flags that are gone from that file on a node which every kubeadm up to this version has upgraded. */
export function flagsDroppedBy(version: string): string[] {
  return DROPPED_IN.flatMap(([minor, flag]) => (minor <= minorOf(version) ? flag : []));
}
