import type { V1Service } from '@kubernetes/client-node';
import type { Api } from './api.ts';
import { unlessMissing } from './wire/failures.ts';

export function readService(api: Api, namespace: string, name: string): Promise<V1Service | undefined> {
  return unlessMissing(
    api.call(`read Service ${namespace}/${name}`, ({ core }) =>
      core.readNamespacedService({ namespace, name }),
    ),
  );
}

export async function readApiService(api: Api): Promise<{ address: string; port: number } | undefined> {
  const spec = (await readService(api, 'default', 'kubernetes'))?.spec;
  const port = spec?.ports?.[0]?.port;
  return spec?.clusterIP && port ? { address: spec.clusterIP, port } : undefined;
}
