import type { Finding } from '../plan.ts';
import { nodesToVisit, type Survey } from '../survey.ts';

/** `namespaces` are those in which a cluster-autoscaler keeps its status. */
export function checkAutoscaler(namespaces: string[], survey: Survey): Finding[] {
  const [namespace] = namespaces;
  if (namespace === undefined || nodesToVisit(survey).length === 0) return [];
  const { to } = survey.spec;
  return [
    {
      id: 'autoscaler-adds-old-nodes',
      severity: 'warning',
      message:
        "cluster-autoscaler makes new nodes from its node groups' images, which this upgrade does not change",
      seen: [`ConfigMap ${namespace}/cluster-autoscaler-status`],
      remedy: to
        ? `once the control plane is upgraded, give those images Kubernetes ${to}, and cluster-autoscaler its release for that minor`
        : 'give those images the new runtime too',
    },
  ];
}
