/** What a distribution tells the planners and the checks. It answers only the questions that concern it. */
import type { PlannedNode } from '../checks/planned-node.ts';
import type { ClusterState, HostState, InspectedNode, TargetSettings } from '../facts/cluster-state.ts';
import type { Flag } from '../facts/flags-and-config.ts';
import type { KubeletSetup, Rejection, Trial } from '../facts/host-conditions.ts';
import type { Layout } from '../facts/host.ts';
import type { Finding } from '../findings/finding.ts';
import type { NodePlan } from '../plan/node-plan.ts';
import type { Plan } from '../plan/plan.ts';
import type { KubernetesFiles, Step } from '../plan/steps.ts';
import type { Problem } from '../proof/problem.ts';
import type { Spec } from '../spec.ts';

export interface Distribution {
  // Detect

  /** Several may detect one node: a machine image may hold a node of Kubespray's, which runs kubeadm. */
  detects(node: InspectedNode, spec: Spec): boolean;
  /** Whether the target is one of its own releases, which belay reaches in one hop. */
  namesRelease?(spec: Spec): boolean;
  /** Whether a Node cannot show that it is on this target, so that belay must log in to tell. */
  needsLogin?(spec: Spec): boolean;
  /** Whether a node that runs the target's Kubernetes still needs a visit. */
  isBehind?(node: InspectedNode, target: TargetSettings): boolean;
  needsNoKubeadm?: true;
  /** Its nodes change by booting a new system, which brings its own runtime. */
  replacesSystem?: true;
  bundledEtcd?: BundledEtcd;

  // Plan

  /** `method` is what the rows above it in the table have chosen. */
  methodFor(upgrade: NodeUpgrade, method: UpgradeMethod): UpgradeMethod;
  /** Whether the node's kubelet may reach another node's API server, once its control plane is upgraded. */
  asksOtherServers?(node: InspectedNode, nodePlan: NodePlan, state: ClusterState): boolean;
  /** The node's plan, with the hand edits that its steps are to carry over. Undefined where there are none. */
  withKeptEdits?(planned: PlannedNode): NodePlan | undefined;
  /** Gives each phase the lines without which the distribution's own tool would undo it. */
  withInventoryLines?(plan: Plan, state: ClusterState): Plan;
  /** Undefined where the lines are not its own. */
  inventoryHeading?(lines: string[]): string | undefined;

  // Check. These are asked of every cluster, as a setting may be meant for a distribution that is not there.

  checkCluster?(state: ClusterState, nodesToVisit: InspectedNode[]): Finding[];
  checkPlan?(state: ClusterState, plan: Plan): Finding[];
  checkNode?(planned: PlannedNode): Finding[];
  /** What would take the cluster down. It is asked of a half-done node too, and again at each node's turn. */
  checkFatal?(planned: PlannedNode): Finding[];
  /** `layouts` has one entry for each host, as a restore may have no API and so no Nodes. */
  checkRestore?(layouts: Layout['controlPlane'][], to: string): Finding[];
  /** What is wrong with its own parts of a node before any change. */
  hostProblem?(host: HostState): Problem | undefined;
  faults?: ReleaseFault[];

  // Rehearse

  /** The kubelet's settings as its steps will leave them. Undefined where they stay. */
  kubeletAfter?(planned: PlannedNode): KubeletSetup | undefined;
  dropsFlag?(planned: PlannedNode, kubeletFlag: Flag): boolean;
  /** Of programs other than the kubelet. */
  trialsOf?(planned: PlannedNode): Trial[];
  /** Undefined unless it knows better than `source`, the file that has the setting now. */
  traceRejection?(
    planned: PlannedNode,
    trial: Trial,
    rejection: Rejection,
    source: string | undefined,
  ): RejectionSource | undefined;
}

export interface NodeUpgrade {
  node: InspectedNode;
  target: TargetSettings;
  position: VisitPosition;
  /** Undefined where the node's Kubernetes stays as it is. */
  to: string | undefined;
}

/** A visit's place among the others of its hop. */
export interface VisitPosition {
  /** Set where the node has two visits, of which this is one. */
  part?: 'control-plane' | 'kubelet';
  /** It is the first to bring the hop's version to the cluster. */
  appliesFirst: boolean;
  /** With it, every API server has the new version. */
  endsControlPlane: boolean;
  hasMember: boolean;
  nextLeader?: string;
  snapshot?: Step;
}

/** How a node gets its new Kubernetes. operations/upgrade/steps.ts puts these parts in order. */
export interface UpgradeMethod {
  /** Undefined where no step moves Kubernetes. */
  kubernetes?: KubernetesFiles;
  patches?: string;
  beforeDrain: Step[];
  afterDrain: Step[];
  /** In the place of `start-kubelet`. */
  startKubelet?: Step;
  /** In the place of restarting the runtime and the kubelet. `runtime` is the version that it must bring. */
  newSystem?: { boot: Step; runtime?: string };
}

/** An etcd that comes with the distribution's releases. */
export interface BundledEtcd {
  targetOf(state: ClusterState): { version?: string; image?: string };
  // In words, for findings.
  runsIn: string;
  imageSetting: string;
  snapshotCommand: string;
  restoreCommand: string;
}

export interface RejectionSource {
  source?: string;
  /** The upgrade takes the setting out, so it does no harm. */
  isDropped?: boolean;
}

/** A release with a known fault in an upgrade. */
export interface ReleaseFault {
  since: string;
  fixedIn: string;
  does: string;
  /** It shows in the whole cluster, whichever node meets it first. */
  isClusterWide?: boolean;
  strikes(planned: PlannedNode, state: ClusterState): boolean;
}
