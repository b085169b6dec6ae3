import { BelayError } from '../../../domain/errors.ts';
import { isConfig, type Config } from '../../../domain/facts/flags-and-config.ts';
import type { KubeadmConfigs } from '../../../domain/facts/preflight-queries.ts';
import { readCoreDnsDeployment } from '../../kubernetes/addons.ts';
import { type Api, KUBE_SYSTEM } from '../../kubernetes/api.ts';
import { readConfigMap } from '../../kubernetes/config-maps.ts';
import { parseKubernetesYaml } from '../../kubernetes/yaml.ts';

export async function readKubeadmConfigs(api: Api): Promise<KubeadmConfigs> {
  const [cluster, kubelet, proxy, coreDns] = await Promise.all([
    readConfig(api, 'kubeadm-config', 'ClusterConfiguration'),
    readConfig(api, 'kubelet-config', 'kubelet'),
    // A site that deploys kube-proxy itself may keep anything in this ConfigMap.
    readConfig(api, 'kube-proxy', 'config.conf').catch(unlessInvalid),
    readCoreDnsDeployment(api),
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
  const configMap = await readConfigMap(api, KUBE_SYSTEM, name);
  if (!configMap) return undefined;
  const config = parseKubernetesYaml(configMap.data?.[key] ?? '');
  if (isConfig(config)) return config;
  throw new BelayError('blocked', `ConfigMap kube-system/${name} holds no valid YAML under ${key}`, {
    remedy: `kubectl -n kube-system edit configmap ${name}`,
  });
}
