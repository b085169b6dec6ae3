import type { V1ConfigMap } from '@kubernetes/client-node';
import type { Api } from './api.ts';
import { unlessMissing } from './wire/failures.ts';

export function readConfigMap(api: Api, namespace: string, name: string): Promise<V1ConfigMap | undefined> {
  return unlessMissing(
    api.call(`read ConfigMap ${namespace}/${name}`, ({ core }) =>
      core.readNamespacedConfigMap({ namespace, name }),
    ),
  );
}
