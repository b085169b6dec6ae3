/** The table of distributions, for drivers: what they keep in the Kubernetes API. */
import type { Cluster } from '../../domain/drivers/cluster.ts';
import type { PreflightQueries } from '../../domain/facts/preflight-queries.ts';
import type { Api } from '../kubernetes/api.ts';
import { readKubeadmSettings } from './kubeadm/cluster-configuration.ts';
import { readKubeadmConfigs } from './kubeadm/config-maps.ts';

export function distributionCluster(api: Api): Pick<Cluster, 'kubeadmSettings'> {
  return { kubeadmSettings: () => readKubeadmSettings(api) };
}

export function distributionQueries(api: Api): Pick<PreflightQueries, 'kubeadmConfigs'> {
  return { kubeadmConfigs: () => readKubeadmConfigs(api) };
}
