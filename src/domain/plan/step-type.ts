/** What a plan knows of a kind of step. workflows/visit/steps.ts says how each is run. */
import type { Role } from '../facts/cluster.ts';

/** A host is visited as `etcd` for its member alone. It need not be a Node. */
export type VisitRole = Role | 'etcd';

export type EtcdLayout = 'static-pod' | 'host-service' | 'container' | 'external';

/** What all steps of a visit know of their node. */
export interface VisitedNode {
  role: VisitRole;
  arch: string;
  kubeletFrom: string;
  kubeletTo: string;
  /** The version of its API server, on a control-plane node. */
  controlPlaneFrom?: string;
  /** This visit moves its control plane, and a later visit of the same hop its kubelet. */
  leavesKubelet?: boolean;
  etcdLayout?: EtcdLayout;
  /** Its runtime cannot be restarted under its containers. */
  restartStopsPods?: boolean;
  /** Its own folder of kubeadm patches, if that holds any. */
  patches?: string;
}

/** Text, or nothing. */
export type Words = string | false | undefined;

export interface StepType<Step> {
  /** The changes that the printed plan lists for it. */
  describe?(step: Step, node: VisitedNode): Words[];
  /** What a saved plan records of it, so that any other value counts as drift. */
  effects?(step: Step): Record<string, Words>;
  /** Why a person cannot ask for its node to be rolled back. */
  noRollback?(step: Step): Words;
  /** It replaces the control plane. Until the node is proved, the same step on the node's backup undoes that. */
  undoesControlPlane?: true;
  /** The node boots a new system, whose programs belay cannot look at beforehand. */
  replacesSystem?: true;
  /** Once one such step has begun, there is no cluster until the last has ended. So a pause or an abort waits. */
  outlastsPause?: true;
}

export type StepTypes<Step extends { kind: string }> = {
  [Kind in Step['kind']]: StepType<Extract<Step, { kind: Kind }>>;
};

export function describeControlPlane({ controlPlaneFrom, kubeletTo }: VisitedNode): Words {
  return controlPlaneFrom && `control plane ${controlPlaneFrom} → ${kubeletTo}`;
}

export function describeKubelet({ kubeletFrom, kubeletTo }: VisitedNode): string {
  return `kubelet ${kubeletFrom} → ${kubeletTo}`;
}
