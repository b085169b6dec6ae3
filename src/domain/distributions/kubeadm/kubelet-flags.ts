/** The file of kubelet flags that kubeadm writes when a node joins, and edits in an upgrade. */
import { minorOf } from '../../version.ts';

export const KUBEADM_FLAGS_FILE = '/var/lib/kubelet/kubeadm-flags.env';

/** Only that minor's kubeadm removes the flag, and a worker node may skip the minor. Later kubelets reject the flag. */
const DROPPED_IN: [minor: number, flag: string][] = [
  [26, 'container-runtime'],
  [35, 'pod-infra-container-image'],
];

/** The flags that kubeadm would have removed from that file, had it run for every minor up to this version. */
export function flagsDroppedBy(version: string): string[] {
  return DROPPED_IN.flatMap(([minor, flag]) => (minor <= minorOf(version) ? flag : []));
}
