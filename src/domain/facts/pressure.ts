/** The Node conditions DiskPressure, MemoryPressure and PIDPressure, under which a node is Ready and evicts pods. */
import type { Explanation } from '../diagnosis/rule.ts';
import type { Finding } from '../findings/finding.ts';
import type { ClusterNode, Pressure } from './cluster.ts';

const WORDS: Record<Pressure, { lacks: string; remedy: string }> = {
  disk: { lacks: 'disk space or inodes', remedy: 'free disk space on it (df -h; df -i)' },
  memory: { lacks: 'memory', remedy: 'free memory on it, or move pods off it' },
  PID: { lacks: 'process ids', remedy: 'end the processes that use up its process ids' },
};

type Pressed = Pick<ClusterNode, 'name' | 'pressures'>;

/** `under disk and PID pressure`. */
export function describePressure(pressures: Pressure[]): string {
  return `under ${pressures.join(' and ')} pressure`;
}

export function explainPressure(name: string, pressures: Pressure[]): Explanation {
  const words = pressures.map((pressure) => WORDS[pressure]);
  const lacks = words.map((each) => each.lacks).join(', and of ');
  const remedies = words.map((each) => each.remedy).join(', and ');
  return {
    cause: `${name} is ${describePressure(pressures)}: it is short of ${lacks}, so its kubelet evicts pods and turns new ones away.`,
    remedy: `${remedies}; by default, its kubelet clears the condition 5 minutes later`,
  };
}

/** Undefined if the node is not under pressure. */
export function pressureProblem({
  name,
  pressures,
}: Pressed): (Explanation & Pick<Finding, 'id' | 'message'>) | undefined {
  if (!pressures) return undefined;
  const message = `the node is ${describePressure(pressures)}`;
  return { id: 'node-pressure', message, ...explainPressure(name, pressures) };
}

export function pressureFindings(node: Pressed, severity: Finding['severity']): Finding[] {
  const problem = pressureProblem(node);
  return problem ? [{ ...problem, severity, node: node.name }] : [];
}

/** Pressure must not block a rollback, a repair or a restore, since that operation may be what ends it. */
export function withoutPressure(nodes: ClusterNode[]): ClusterNode[] {
  return nodes.map((node) => (node.pressures ? { ...node, pressures: undefined } : node));
}
