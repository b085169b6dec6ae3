import type { Api } from './api.ts';
import { isNotFound } from './wire/failures.ts';

export async function readApiService(api: Api): Promise<{ address: string; port: number } | undefined> {
  try {
    const { spec } = await api.call('read the Service default/kubernetes', ({ core }) =>
      core.readNamespacedService({ namespace: 'default', name: 'kubernetes' }),
    );
    const port = spec?.ports?.[0]?.port;
    return spec?.clusterIP && port ? { address: spec.clusterIP, port } : undefined;
  } catch (error) {
    if (isNotFound(error)) return undefined;
    throw error;
  }
}
