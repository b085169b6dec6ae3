/** What only a plan asks of the API. */
import type { BudgetOperator } from '../drain/budget-operators.ts';
import { BelayError } from '../errors.ts';
import type { DrainPolicy } from '../spec.ts';
import type { Budget, Pod, QosClass } from './cluster.ts';
import type { Config } from './flags-and-config.ts';
import type { LabelledMounts } from './labelled-mounts.ts';
import type { SchedulableNode, PinnedClaim } from './placement.ts';
import type { Labels, Selector } from './selectors.ts';

export interface PreflightData {
  budgets: ListedBudget[];
  schedulableNodes: SchedulableNode[];
  pinnedClaims: PinnedClaim[];
  webhooks: Webhook[];
  /** The namespaces in which a cluster-autoscaler keeps its status. */
  autoscalers: string[];
  labelledMounts: LabelledMounts;
  /** What an upgrade must be able to do and these credentials may not, such as `patch nodes`. */
  forbidden: string[];
  /** By clients of the API server that answered, since that one started. */
  requestedApis: RequestedApi[];
  helmReleases: HelmRelease[];
  kubeadmConfigs: KubeadmConfigs;
}

/** What kubeadm will write the nodes' files from. It may hold secrets. */
export interface KubeadmConfigs {
  cluster?: Config;
  kubelet?: Config;
  kubeProxyMode?: string;
  coreDnsImage?: string;
}

/** Each may fail by itself, as for want of a permission. */
export type PreflightQueries = {
  [Name in keyof PreflightData]: (drain?: DrainPolicy) => Promise<PreflightData[Name]>;
};

export type PreflightResults = { [Name in keyof PreflightData]?: PreflightData[Name] | BelayError } & {
  /** Those that admission gives no probe pod. */
  missingClasses?: QosClass[];
  /** The pods of cluster DNS that have no node, which the list of all pods leaves out. */
  unplacedDns?: Pod[];
};

export interface ListedBudget extends Budget {
  namespace: string;
  selector?: Selector;
  /** How many pods it covers when all are there. */
  expected: number;
  /** Whether that counts pods that have ended, as it does under a `minAvailable` that is a number. */
  countsEndedPods?: boolean;
  letsUnreadyPodsGo?: boolean;
  /** Its controller has not worked its numbers out yet. */
  isPending?: boolean;
  /** Why its controller cannot. It then allows nothing. */
  failure?: string;
  /** The operator that may loosen it once it sees a drain. */
  operator?: BudgetOperator;
}

/** One that fails closed, and that pods of the cluster serve. */
export interface Webhook {
  name: string;
  /** As kubectl names its configuration. */
  object: string;
  /** Its Service's. */
  namespace: string;
  /** The pods that its Service selects. Undefined where there is no such Service. */
  backends?: Labels;
  /** Which of the requests that an upgrade depends on it may be asked about. */
  guards: string[];
  /** Those of the cordon and the drain that nothing exempts. */
  unavoidable: string[];
  /** Set where new pods of its own namespace surely come before it, if they have such labels. */
  admitsOwnPods?: Selector;
}

export interface RequestedApi {
  /** Such as `flowcontrol.apiserver.k8s.io/v1beta3 flowschemas`. */
  name: string;
  /** Such as `1.32`, as the API server itself says. */
  removedIn: string;
}

export interface HelmRelease {
  namespace: string;
  name: string;
  /** Of the objects in its stored manifest, as `GROUP/VERSION KIND`. Undefined where that cannot be read. */
  kinds?: string[];
}
