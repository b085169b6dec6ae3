/** CoreDNS and kube-proxy, which kubeadm replaces with the last control-plane node and does not wait for. */
import { describeUnready } from '../drain/drain.ts';
import type { Pod } from '../facts/cluster.ts';
import type { Problem } from './problem.ts';

export type Addon = 'coredns' | 'kube-proxy';

export const ADDON_NOT_READY = 'addon-not-ready';

const MAX_PODS_SHOWN = 3;

export interface AddonRollout {
  /** Whether the controller has seen the latest spec. Until then, the other fields are out of date. */
  isObserved: boolean;
  /** Whether no pod is still to be replaced. The new ones may not be ready. */
  isComplete: boolean;
  wanted: number;
  updated: number;
  /** For kube-proxy, only the updated pods. */
  pods: Pod[];
}

export function labelOf(addon: Addon): string {
  return addon === 'coredns' ? 'kube-dns' : addon;
}

export function addonProblem(addon: Addon, message: string, unready: Pod[] = []): Problem {
  return {
    id: ADDON_NOT_READY,
    message,
    seen: unready.slice(0, MAX_PODS_SHOWN).map(describeUnready),
    remedy: `see why: kubectl -n kube-system describe pods -l k8s-app=${labelOf(addon)}`,
  };
}
