import { blocker } from '../../../checks/blocker.ts';
import type { PlannedNode } from '../../../checks/planned-node.ts';
import type { Finding } from '../../../findings/finding.ts';
import { listSome } from '../../../format.ts';
import { groupedBy } from '../../../group-by.ts';
import { kubernetesFilesOf } from '../../../plan/node-plan.ts';
import { handEditsOf, KUBELET, type HandEdit } from '../hand-edits.ts';

const MAY_BE_SECRET =
  /^env |^container |(secret|token|password|credential|header)(?!.*(file|config|dir|ttl|timeout|headers|prefix|names)$)/i;

interface Wording extends Pick<Finding, 'id' | 'severity'> {
  verb: string;
  /** `configMap` is the ConfigMap from which kubeadm writes the file. */
  remedy: (configMap: string) => string;
}

const edit = (configMap: string): string => `kubectl -n kube-system edit configmap ${configMap}`;

const WORDINGS: Record<HandEdit['outcome'], Wording> = {
  lost: {
    id: 'hand-edit-lost',
    severity: 'blocker',
    verb: 'kubeadm would overwrite',
    remedy: (configMap) =>
      `to keep it, put it into a patch (kubeadm.patches), or for every node: ${edit(configMap)}`,
  },
  rejected: {
    id: 'hand-edit-dropped',
    severity: 'warning',
    verb: 'the new version does not know these settings, so kubeadm drops',
    remedy: () => 'look for a replacement in the release notes',
  },
  kept: {
    id: 'hand-edit-kept',
    severity: 'info',
    verb: 'belay keeps settings that kubeadm would drop:',
    remedy: (configMap) =>
      `to remove it, take it out of that file; to have kubeadm keep it: ${edit(configMap)}`,
  },
  gained: {
    id: 'setting-arrives',
    severity: 'info',
    verb: "kubeadm's configuration adds",
    remedy: (configMap) => `if it is not wanted: ${edit(configMap)}`,
  },
};

export function checkHandEdits(planned: PlannedNode): Finding[] {
  const { name: node, conditions, nodePlan, intended } = planned;
  const ofUnits = (kubernetesFilesOf(nodePlan)?.packages ? conditions.editedUnits : []).map((file) => {
    const remedy = 'move the edit into a drop-in of your own: systemctl edit kubelet';
    return {
      ...blocker(
        'hand-edit-lost',
        `${file} has been edited, and its new package would replace it`,
        remedy,
        node,
      ),
      subject: file,
    };
  });
  const inexact: Finding = {
    id: 'check-not-run',
    severity: 'info',
    node,
    message:
      'values changed by hand in its manifests: not checked, as its kubeadm and its manifests are of different minor versions',
    remedy: 'compare them yourself: kubeadm upgrade diff',
  };
  return [
    ...ofUnits,
    ...ofKubeadm(planned),
    ...ofServingCertificate(planned),
    ...(intended?.isExact === false ? [inexact] : []),
  ];
}

function ofKubeadm(planned: PlannedNode): Finding[] {
  const groups = groupedBy(handEditsOf(planned), ({ file, outcome }) => `${outcome} ${file}`);
  return [...groups.values()].map((edits) => {
    const [{ component, file, outcome }] = edits;
    const { id, severity, verb, remedy } = WORDINGS[outcome];
    const keys = edits.map(({ key }) => key);
    return {
      id,
      severity,
      node: planned.name,
      subject: `${component} ${keys.join(', ')}`,
      message: `${verb} ${listSome(keys)} in ${file}`,
      diff: edits.flatMap(linesOf),
      remedy: remedy(component === KUBELET ? 'kubelet-config' : 'kubeadm-config'),
    };
  });
}

/** No program refuses this setting: the kubelet waits for someone to approve its request. */
function ofServingCertificate(planned: PlannedNode): Finding[] {
  const arrives = handEditsOf(planned).some(
    ({ key, live, intended }) => key === 'serverTLSBootstrap' && live === undefined && intended === 'true',
  );
  if (!arrives) return [];
  const message =
    "with serverTLSBootstrap from kubeadm's configuration, its pods' logs cannot be read until its request for a certificate is approved";
  const remedy = 'run an approver, or approve each request during the visit: the proof waits for the logs';
  return [{ id: 'kubelet-serving-csr-pending', severity: 'warning', node: planned.name, message, remedy }];
}

function linesOf({ key, live, intended }: HandEdit): string[] {
  const line = (sign: string, value: string | undefined): string[] => {
    if (value === undefined) return [];
    const shown = MAY_BE_SECRET.test(key) ? '(not shown)' : value.replace(/(\/\/)[^/@\s]+@/g, '$1…@');
    return [`${sign} ${key}${key.startsWith('--') ? '=' : ': '}${shown}`];
  };
  return [...line('-', live), ...line('+', intended)];
}
