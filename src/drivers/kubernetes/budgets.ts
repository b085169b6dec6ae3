import type { V1PodDisruptionBudget } from '@kubernetes/client-node';

import { budgetOperatorOf } from '../../domain/drain/budget-operators.ts';
import type { Budget, Pod } from '../../domain/facts/cluster.ts';
import type { ListedBudget } from '../../domain/facts/preflight-queries.ts';
import { selects } from '../../domain/facts/selectors.ts';
import type { Api } from './api.ts';
import { metadataOf } from './metadata.ts';

export async function budgetsOf(api: Api, { namespace, labels }: Pod): Promise<Budget[]> {
  const budgets = await api.list(
    `list the disruption budgets of ${namespace}`,
    ({ policy }, paging) => policy.listNamespacedPodDisruptionBudget({ ...paging, namespace }),
    (budget) => (selects(budget.spec?.selector, labels) ? [toBudget(budget)] : []),
  );
  return budgets.flat();
}

export function listBudgets(api: Api): Promise<ListedBudget[]> {
  return api.list(
    'list disruption budgets',
    ({ policy }, paging) => policy.listPodDisruptionBudgetForAllNamespaces(paging),
    toListedBudget,
  );
}

function toListedBudget(budget: V1PodDisruptionBudget): ListedBudget {
  const { namespace = '', generation = 0, ownerReferences = [] } = metadataOf(budget);
  const { spec, status } = budget;
  const ownerGroups = ownerReferences.map(({ apiVersion }) => apiVersion.replace(/\/.*/, ''));
  return {
    ...toBudget(budget),
    namespace,
    selector: spec?.selector,
    expected: status?.expectedPods ?? 0,
    countsEndedPods: typeof spec?.minAvailable === 'number',
    letsUnreadyPodsGo: spec?.unhealthyPodEvictionPolicy === 'AlwaysAllow',
    isPending: (status?.observedGeneration ?? 0) < generation,
    failure: status?.conditions?.find(({ reason }) => reason === 'SyncFailed')?.message,
    operator: budgetOperatorOf(ownerGroups, spec?.selector?.matchLabels),
  };
}

function toBudget(budget: V1PodDisruptionBudget): Budget {
  const { disruptionsAllowed = 0, currentHealthy = 0, desiredHealthy = 0 } = budget.status ?? {};
  return { name: metadataOf(budget).name, disruptionsAllowed, healthy: currentHealthy, desiredHealthy };
}
