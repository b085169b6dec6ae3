import { BelayError } from '../../../domain/errors.ts';
import { isConfig, type Config } from '../../../domain/facts/flags-and-config.ts';
import type { KubeadmConfigs } from '../../../domain/facts/preflight-queries.ts';
import { type Api, KUBE_SYSTEM } from '../../kubernetes/api.ts';
import { unlessMissing } from '../../kubernetes/wire/failures.ts';
import { parseKubernetesYaml } from '../../kubernetes/yaml.ts';

export async function readKubeadmConfigs(api: Api): Promise<KubeadmConfigs> {
  const [cluster, kubelet, proxy, coreDns] = await Promise.all([
    readConfig(api, 'kubeadm-config', 'ClusterConfiguration'),
    readConfig(api, 'kubelet-config', 'kubelet'),
    // A site that deploys kube-proxy itself may keep anything in this ConfigMap.
    readConfig(api, 'kube-proxy', 'config.conf').catch(unlessInvalid),
    unlessMissing(
      api.call('read Deployment kube-system/coredns', ({ apps }) =>
        apps.readNamespacedDeployment({ namespace: KUBE_SYSTEM, name: 'coredns' }),
      ),
    ),
  ]);
  return {
    cluster,
    kubelet,
    kubeProxyMode: typeof proxy?.mode === 'string' ? proxy.mode : undefined,
    coreDnsImage: coreDns?.spec?.template.spec?.containers[0]?.image,
  };
}

function unlessInvalid(error: unknown): undefined {
  if (!(error instanceof BelayError) || error.kind !== 'blocked') throw error;
}

async function readConfig(api: Api, name: string, key: string): Promise<Config | undefined> {
  const configMap = await unlessMissing(
    api.call(`read ConfigMap kube-system/${name}`, ({ core }) =>
      core.readNamespacedConfigMap({ namespace: KUBE_SYSTEM, name }),
    ),
  );
  if (!configMap) return undefined;
  const config = parseKubernetesYaml(configMap.data?.[key] ?? '');
  if (isConfig(config)) return config;
  throw new BelayError('blocked', `ConfigMap kube-system/${name} holds no valid YAML under ${key}`, {
    remedy: `kubectl -n kube-system edit configmap ${name}`,
  });
}
