import type { V1Container, V1DaemonSet, V1PodSpec } from '@kubernetes/client-node';
import type { Lab } from '../lab.ts';
import { waitFor } from '../wait.ts';

const CNI_HEALTH_PORT = 9879;

export interface DaemonSet {
  name: string;
  namespace?: string;
  labels?: Record<string, string>;
  /** Runs `lab.agentImage` unless it names another. */
  container: Partial<V1Container>;
  pod?: Partial<V1PodSpec>;
}

/** Runs a pod on every node, control planes included, and waits until all are ready. */
export async function runDaemonSet(lab: Lab, wanted: DaemonSet): Promise<void> {
  const { name, namespace = 'default', labels = { app: name }, container, pod } = wanted;
  const containers = [{ name, image: lab.agentImage, ...container }];
  await lab.apply({
    apiVersion: 'apps/v1',
    kind: 'DaemonSet',
    metadata: { name, namespace, labels },
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { tolerations: [{ operator: 'Exists' }], containers, ...pod } },
    },
  });
  const isReady = async () => {
    const { metadata, status } = await lab.get<V1DaemonSet>('daemonset', name, `--namespace=${namespace}`);
    const counts = [status?.updatedNumberScheduled, status?.numberReady];
    return status?.observedGeneration === metadata?.generation && counts.every((n) => n === lab.nodes.length);
  };
  await waitFor(`DaemonSet ${namespace}/${name} to be ready`, isReady, { intervalMs: 500 });
}

/**
 * Stands in for a CNI's agent, as "cni-agent" in kube-system. It fails on a node while `failsUnder` is part
 * of the running runtime's version or, under CRI-O, of the path of the OCI runtime that started the agent.
 */
export function startCniAgent(lab: Lab, { failsUnder }: { failsUnder?: string } = {}): Promise<void> {
  return runDaemonSet(lab, {
    name: 'cni-agent',
    namespace: 'kube-system',
    pod: { hostNetwork: true, hostPID: true, priorityClassName: 'system-node-critical' },
    container: {
      args: failsUnder ? ['cni-agent', failsUnder] : ['cni-agent'],
      securityContext: { runAsUser: 0, capabilities: { add: ['SYS_CHROOT', 'SYS_PTRACE'] } },
      readinessProbe: { httpGet: { port: CNI_HEALTH_PORT }, periodSeconds: 2 },
      terminationMessagePolicy: 'FallbackToLogsOnError',
    },
  });
}
