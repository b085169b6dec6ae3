import { z } from 'zod';

import { BelayError } from '../../../domain/errors.ts';
import type { KubeadmSettings } from '../../../domain/facts/cluster.ts';
import { versionIn } from '../../../domain/version.ts';
import { type Api, KUBE_SYSTEM } from '../../kubernetes/api.ts';
import { readConfigMap } from '../../kubernetes/config-maps.ts';
import { daemonSetExists } from '../../kubernetes/pods.ts';
import { parseKubernetesYaml } from '../../kubernetes/yaml.ts';
import { settingsOfConfiguration } from './component-settings.ts';

const imageFields = z.object({ imageRepository: z.string().optional(), imageTag: z.string().optional() });

const clientFiles = z.object({ caFile: z.string(), certFile: z.string(), keyFile: z.string() }).partial();

/** Parsing drops all other fields, since the result is sent to nodes and extraArgs may hold secrets. */
const configurationSchema = z.object({
  apiVersion: z.string(),
  kind: z.literal('ClusterConfiguration'),
  kubernetesVersion: z.string().transform(versionIn).pipe(z.string()),
  imageRepository: z.string().optional(),
  dns: imageFields.optional(),
  etcd: z.object({ local: imageFields.optional(), external: clientFiles.optional() }).optional(),
});

export async function readKubeadmSettings(api: Api): Promise<KubeadmSettings | undefined> {
  const configMap = await readConfigMap(api, KUBE_SYSTEM, 'kubeadm-config');
  if (!configMap) return undefined;

  const { kubernetesVersion, etcd, settings, ...images } = parseConfiguration(
    configMap.data?.ClusterConfiguration,
  );
  const [coreDns, kubeProxy] = await Promise.all([
    hasCoreDns(api),
    daemonSetExists(api, KUBE_SYSTEM, 'kube-proxy'),
  ]);
  return {
    version: kubernetesVersion,
    addons: { coreDns, kubeProxy },
    // To kubeadm, an etcd section that is neither local nor external is invalid.
    imageConfig: { ...images, ...(etcd?.local && { etcd: { local: etcd.local } }) },
    settings,
    etcdClientFiles: Object.values(etcd?.external ?? {}).filter((path) => path !== ''),
  };
}

function parseConfiguration(
  text = '',
): z.infer<typeof configurationSchema> & Pick<KubeadmSettings, 'settings'> {
  const withoutNulls = (_key: unknown, value: unknown): unknown => value ?? undefined;
  try {
    const document: unknown = JSON.parse(JSON.stringify(parseKubernetesYaml(text)), withoutNulls);
    return { ...configurationSchema.parse(document), settings: settingsOfConfiguration(document) };
  } catch {
    // The parser's own message would quote the configuration.
    const message = 'ConfigMap kube-system/kubeadm-config holds no valid ClusterConfiguration with a version';
    const remedy =
      'Fix it, since kubeadm reads it during the upgrade: kubectl -n kube-system edit configmap kubeadm-config';
    throw new BelayError('blocked', message, { remedy });
  }
}

async function hasCoreDns(api: Api): Promise<boolean> {
  const matches = await api.list(
    'list the Deployments of kube-system',
    ({ apps }, paging) => apps.listNamespacedDeployment({ ...paging, namespace: KUBE_SYSTEM }),
    // kubeadm finds CoreDNS by this label, but writes the Deployment named coredns, so either counts.
    ({ metadata }) => metadata?.labels?.['k8s-app'] === 'kube-dns' || metadata?.name === 'coredns',
  );
  return matches.includes(true);
}
