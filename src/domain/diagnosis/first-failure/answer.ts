import { bothEnds } from '../reading/excerpt.ts';
import { asEvidence } from '../redaction.ts';
import { NETWORK, RUNTIME, RUNTIMES, STATIC_PODS } from './components.ts';
import { CRASHING } from './consequences.ts';
import { failedIn } from './root.ts';
import type { Suspect } from './suspects.ts';

/** The failure from which the others in a log follow, as far as the log shows. */
export interface FirstFailure {
  /** Absent if the log does not tell whose it is. */
  component?: string;
  node?: string;
  message: string;
  /** The decisive line, with secrets redacted. */
  line: string;
  /** How often the log has that line. */
  count: number;
  /** The latest line of each other failure that still stands. */
  consequences: string[];
  /** Where to look next. */
  remedy: string;
}

const MAX_CONSEQUENCES = 4;

export function answerOf(root: Suspect, others: Suspect[]): FirstFailure {
  const failed = failedIn(root);
  const component = failed && asEvidence(failed);
  const { writer, count, firstText } = root;
  // The node of a caller need not be the node of the API server or etcd member that it calls.
  const isElsewhere =
    failed !== writer.component &&
    (failed === 'kube-apiserver' || failed === 'etcd') &&
    !CRASHING.test(firstText);
  const node = isElsewhere ? undefined : writer.node;
  const line = bothEnds(firstText);
  const lines = new Set(others.slice(0, MAX_CONSEQUENCES).map(({ lastText }) => bothEnds(lastText)));
  lines.delete(line);
  return {
    ...(component && { component }),
    ...(node && { node: asEvidence(node) }),
    message: `${component ?? 'a program that the log does not name'} failed first`,
    line,
    count,
    consequences: [...lines],
    remedy: remedyFor(root, component),
  };
}

function remedyFor({ hasCause }: Suspect, component: string | undefined): string {
  const command = component && commandFor(component);
  const advice = hasCause ? 'Fix what the first line names.' : 'This log does not say why.';
  return command ? `${advice} For more, run: ${command}` : advice;
}

function commandFor(component: string): string | undefined {
  const unit = component === 'cri-dockerd' ? 'cri-docker' : component;
  const containerLog = `crictl logs "$(crictl ps -a -q --latest --name ${component})"`;
  if (component === 'kubelet' || RUNTIMES.includes(component)) return `journalctl -b -u ${unit} --no-pager`;
  if (component === RUNTIME) return 'journalctl -b -u containerd -u crio --no-pager';
  if (component === NETWORK)
    return "kubectl get pods -A -o wide, and read the log of the plugin's pod on that node";
  if (component === 'etcd') return `${containerLog}, or for host etcd: journalctl -b -u etcd --no-pager`;
  if ([...STATIC_PODS, 'kube-proxy', 'coredns'].includes(component)) return containerLog;
  return component === 'kubeadm' ? 'the same kubeadm command with --v=5' : undefined;
}
