import { flagsIn, isConfig, valueAt, type Config, type Flag } from '../../facts/flags-and-config.ts';

export const KUBEADM_CONFIG_MAP = 'ConfigMap kubeadm-config';

/** The flags that a section of kubeadm's ClusterConfiguration adds to its program. */
export function extraArgsOf(cluster: Config | undefined, ...section: string[]): Flag[] {
  const extra = valueAt(cluster ?? {}, ...section, 'extraArgs');
  // A list from v1beta4, and a map before.
  const pairs = Array.isArray(extra)
    ? extra.filter(isConfig).map(({ name, value = '' }) => [name, value])
    : Object.entries(isConfig(extra) ? extra : {});
  return flagsIn(
    pairs.map((pair) => `--${pair.map(String).join('=')}`),
    KUBEADM_CONFIG_MAP,
  );
}
