import type {
  V1LabelSelector,
  V1LabelSelectorRequirement,
  V1PodDisruptionBudget,
} from '@kubernetes/client-node';

import type { Budget, Pod } from '../../domain/cluster.ts';
import type { Api } from './api.ts';
import { metadataOf } from './metadata.ts';

type Labels = ReadonlyMap<string, string>;

export async function budgetsOf(api: Api, pod: Pod): Promise<Budget[]> {
  const { namespace } = pod;
  const labels = new Map(Object.entries(pod.labels));
  const budgets = await api.list(
    `list the disruption budgets of ${namespace}`,
    ({ policy }, paging) => policy.listNamespacedPodDisruptionBudget({ ...paging, namespace }),
    (budget) => (selects(budget.spec?.selector, labels) ? [toBudget(budget)] : []),
  );
  return budgets.flat();
}

function toBudget(budget: V1PodDisruptionBudget): Budget {
  const { disruptionsAllowed = 0, currentHealthy = 0, desiredHealthy = 0 } = budget.status ?? {};
  return { name: metadataOf(budget).name, disruptionsAllowed, healthy: currentHealthy, desiredHealthy };
}

/** As in policy/v1: an empty selector selects every pod, and a missing one none. */
function selects(selector: V1LabelSelector | undefined, labels: Labels): boolean {
  if (!selector) return false;
  return (
    Object.entries(selector.matchLabels ?? {}).every(([key, value]) => labels.get(key) === value) &&
    (selector.matchExpressions ?? []).every((requirement) => meets(requirement, labels))
  );
}

function meets({ key, operator, values }: V1LabelSelectorRequirement, labels: Labels): boolean {
  const value = labels.get(key);
  const listed = value !== undefined && (values ?? []).includes(value);
  const verdicts: Record<string, boolean> = {
    In: listed,
    NotIn: !listed,
    Exists: value !== undefined,
    DoesNotExist: value === undefined,
  };
  // The eviction API, too, takes a selector that it cannot read to match nothing.
  return verdicts[operator] ?? false;
}
