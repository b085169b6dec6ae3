/** Hand edits whose loss takes the cluster down. Each has its own id, which `--ignore hand-edit-lost` does not cover. */
import { blocker } from '../../../checks/blocker.ts';
import type { PlannedNode } from '../../../checks/planned-node.ts';
import { valueAt, valueOf } from '../../../facts/flags-and-config.ts';
import { isOn, PLAIN_PROBE, PROBES } from '../../../facts/host-conditions.ts';
import type { Finding } from '../../../findings/finding.ts';
import { runsKubeadm } from '../../../plan/node-plan.ts';
import { extraArgsOf } from '../extra-args.ts';

const DEFAULT_DATA_FOLDER = '/var/lib/etcd';

export function checkFatalEdits(planned: PlannedNode): Finding[] {
  const { nodePlan } = planned;
  return runsKubeadm(nodePlan) && nodePlan.role === 'control-plane'
    ? [...checkEtcdData(planned), ...checkProbes(planned)]
    : [];
}

function checkEtcdData(planned: PlannedNode): Finding[] {
  const { path = '', dataFolder: live } = planned.conditions.manifests.etcd ?? {};
  const next = live && nextDataFolder(planned, live);
  if (!live || !next || next === live) return [];
  const message = `its etcd runs on the data in ${live}, and kubeadm would start it on whatever is in ${next}`;
  const remedy = `set etcd.local.dataDir to ${live}, if every member has its data there: kubectl -n kube-system edit configmap kubeadm-config; or put the change to ${path} into a patch (kubeadm.patches)`;
  return [{ ...blocker('etcd-data-moved', message, remedy, planned.name), subject: live }];
}

/** Reads the folder from kubeadm's dry run (of any minor), which includes patches, or else from the ConfigMap. */
function nextDataFolder({ intended, configs, conditions }: PlannedNode, live: string): string | undefined {
  const written = intended?.manifests.etcd?.dataFolder;
  if (written) return written;
  const patchedPaths = conditions.patches.etcd?.match(/\/[^\s"',}\]]+/g) ?? [];
  if (!configs?.cluster || patchedPaths.some((path) => `${live}/`.startsWith(`${plain(path)}/`)))
    return undefined;
  const folder =
    valueOf(extraArgsOf(configs.cluster, 'etcd', 'local'), 'data-dir') ??
    valueAt(configs.cluster, 'etcd', 'local', 'dataDir');
  return typeof folder === 'string' && folder !== '' ? plain(folder) : DEFAULT_DATA_FOLDER;
}

function plain(path: string): string {
  return path.replace(/\/+/g, '/').replace(/\/$/, '');
}

/** kubeadm's default probes send no credentials, so they fail with --anonymous-auth=false. */
function checkProbes({ name, conditions, intended }: PlannedNode): Finding[] {
  const live = conditions.manifests['kube-apiserver'];
  if (!live || isOn(valueOf(live.flags, 'anonymous-auth'), true)) return [];
  const written = intended?.manifests['kube-apiserver'];
  const returns = (probe: string): boolean =>
    written ? written.parts[probe] === PLAIN_PROBE : !conditions.patches['kube-apiserver']?.includes(probe);
  const lost = PROBES.filter((probe) => live.parts[probe] !== PLAIN_PROBE && returns(probe));
  if (lost.length === 0) return [];
  const message = `its API server has --anonymous-auth=false, and would fail kubeadm's default ${lost.join(', ')}, which would replace the probes in ${live.path}`;
  const remedy = 'put your probes into a patch for kube-apiserver (kubeadm.patches)';
  return [blocker('probes-overwritten', message, remedy, name)];
}
