/** What the plans of a renewal and a rotation share. */
import { authoritiesOf, type HostPki } from '../../certificates/pki.ts';
import type { NodeRef } from '../../facts/cluster.ts';
import type { NodePlan } from '../../plan/node-plan.ts';
import type { Step } from '../../plan/steps.ts';

export interface PkiHost extends NodeRef {
  pki: HostPki;
  /** A part of its control plane is down, or has not restarted since its kubeconfig was replaced. */
  isStale?: boolean;
}

/** The node is only cordoned, since no restart here stops a pod. */
export const CORDON: Step = { kind: 'drain', keepsPods: true };

export function refOf({ name, address }: NodeRef): NodeRef {
  return { name, address };
}

export function isServer({ pki }: PkiHost): boolean {
  return pki.hasControlPlane || pki.etcdAuthorities.length > 0;
}

/** A machine that has the key of this CA. */
export function signerOf(authorityId: string | undefined, hosts: PkiHost[]): PkiHost | undefined {
  return hosts.find(({ pki }) => authoritiesOf(pki).some(({ id, hasKey }) => hasKey && id === authorityId));
}

/** The visit of a host that has no Node, or whose Node cannot be asked. */
export function planOverSsh({ pki }: PkiHost, steps: Step[], rollback: Step[] = []): NodePlan {
  return {
    operation: 'renewal-over-ssh',
    course: rollback.length > 0 ? 'etcd-member' : 'one-way',
    role: pki.hasControlPlane ? 'control-plane' : pki.etcdAuthorities.length > 0 ? 'etcd' : 'worker',
    arch: '',
    kubeletFrom: '',
    kubeletTo: '',
    steps: [{ kind: 'stage', steers: false }, ...steps],
    rollback,
  };
}
