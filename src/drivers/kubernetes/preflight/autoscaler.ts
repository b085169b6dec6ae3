import type { Api } from '../api.ts';
import { metadataOf } from '../metadata.ts';

/** cluster-autoscaler writes this ConfigMap in the cluster where it runs, which under Cluster API is another one. */
export function listAutoscalers(api: Api): Promise<string[]> {
  const fieldSelector = 'metadata.name=cluster-autoscaler-status';
  return api.list(
    "look for cluster-autoscaler's status",
    ({ core }, paging) => core.listConfigMapForAllNamespaces({ ...paging, fieldSelector }),
    (configMap) => metadataOf(configMap).namespace ?? '',
  );
}
