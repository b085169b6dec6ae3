/** Operators that hold a disruption budget at zero, and move its pods themselves once they see a drain. */
import type { Pod } from '../facts/cluster.ts';
import type { Finder } from '../facts/label-index.ts';
import type { Labels, Selector } from '../facts/selectors.ts';

export type BudgetOperator = 'Rook' | 'Longhorn' | 'KubeVirt' | 'CloudNativePG' | 'Strimzi' | 'Zalando';

export interface Surroundings {
  find: Finder<Pod>;
  /** The pods that can run on no other node. */
  stranded: Set<Pod>;
  hasDrainCleaner: boolean;
}

/**
 * Recognises only these operators, as many others own a budget and never loosen it. `groups` are the API groups
 * of the budget's owners. Zalando's and Longhorn's budgets have no owner, so they are recognised by selector.
 */
export function budgetOperatorOf(groups: string[], selected: Labels = {}): BudgetOperator | undefined {
  if (groups.includes('ceph.rook.io')) return 'Rook';
  if (groups.includes('kafka.strimzi.io')) return 'Strimzi';
  if (groups.includes('kubevirt.io')) return 'KubeVirt';
  if (Object.keys(selected).some((label) => label.startsWith('longhorn.io/'))) return 'Longhorn';
  const role = primaryRoleIn(selected);
  if (role === undefined) return undefined;
  if (groups.includes('postgresql.cnpg.io')) return 'CloudNativePG';
  return role === 'spilo-role' || selected.application === 'spilo' ? 'Zalando' : undefined;
}

/** The label by which a budget selects a database's primary. Its name varies with the operator's release and settings. */
function primaryRoleIn(selected: Labels): string | undefined {
  return Object.keys(selected).find(
    (label) => /role/i.test(label) && ['primary', 'master'].includes(selected[label] ?? ''),
  );
}

export function isDrainCleaner({ labels, ready }: Pod): boolean {
  return ready && labels.app?.includes('drain-cleaner') === true;
}

/** What the user must change before the operator can release this pod. Undefined if nothing is needed. */
export function whatOperatorLacks(
  { operator, selector }: { operator?: BudgetOperator; selector?: Selector },
  pod: Pod,
  around: Surroundings,
): string | undefined {
  switch (operator) {
    case 'Strimzi': {
      const loosen = 'raise template.podDisruptionBudget.maxUnavailable in its Strimzi resource';
      // The Drain Cleaner ignores Kafka Connect and Strimzi's other pods.
      if (!/-(kafka|zookeeper)$/.test(pod.labels['strimzi.io/name'] ?? '')) return loosen;
      return around.hasDrainCleaner ? undefined : `install Strimzi's Drain Cleaner, or ${loosen}`;
    }
    case 'CloudNativePG':
      return hasReplica(selector, pod, around)
        ? undefined
        : 'give the database a ready replica on another node, or accept its downtime with enablePDB: false in its Cluster';
    case 'Zalando':
      return hasReplica(selector, pod, around)
        ? undefined
        : 'give the database a ready replica on another node, as the operator restarts a lone master when its node is cordoned';
    default:
      return undefined;
  }
}

/** A replica on the primary's node counts if it can move: both operators switch over once it has moved. */
function hasReplica(selector: Selector | undefined, primary: Pod, { find, stranded }: Surroundings): boolean {
  const selected = selector?.matchLabels ?? {};
  const role = primaryRoleIn(selected);
  if (role === undefined) return false;
  return find(primary.namespace, { matchLabels: { ...selected, [role]: 'replica' } }).some(
    (pod) => pod.ready && !pod.terminating && (pod.node !== primary.node || !stranded.has(pod)),
  );
}
