/** The scheduler's hard rules, as far as they tell that a pod has nowhere else to go. */
import type { Pod } from '../facts/cluster.ts';
import { finderOf, LabelIndex } from '../facts/label-index.ts';
import type {
  PinnedClaim,
  NodeTerms,
  Resources,
  Taint,
  Placement,
  SchedulableNode,
} from '../facts/placement.ts';
import { selects } from '../facts/selectors.ts';
import { groupedBy } from '../group-by.ts';

/** The only reason that preemption or an autoscaler can resolve. */
export const NO_ROOM = 'no other node has room';

export interface Stranded {
  pod: Pod;
  /** The first scheduling rule that leaves the pod no node. */
  reason: string;
}

interface Rule {
  reason: string;
  allows: (node: SchedulableNode) => boolean;
}

/** Each pod is judged alone, as if no other needed the same room. */
export function strandedAmong(
  leaving: Pod[],
  all: Pod[],
  nodes: SchedulableNode[],
  claims: PinnedClaim[],
): Stranded[] {
  const living = all.filter(({ finished }) => !finished);
  const free = freeOn(nodes, living);
  const findPods = finderOf(living);
  const nodeIndex = new LabelIndex(nodes);
  const pins = new Map(claims.map(({ namespace, name, terms }) => [`${namespace}/${name}`, terms]));

  // Skip an ephemeral volume's claim, which is named after its pod and is deleted with it.
  const volumesOf = ({ namespace, name, claims: own }: Pod): NodeTerms[] =>
    own
      .filter((claim) => !claim.startsWith(`${name}-`))
      .map((claim) => pins.get(`${namespace}/${claim}`))
      .filter((terms) => terms !== undefined);

  const rulesFor = ({ namespace }: Pod, placement: Placement, volumes: NodeTerms[]): Rule[] => {
    const { affinities, tolerations, requests, antiAffinities } = placement;
    const avoided = antiAffinities.flatMap((selector) => findPods(namespace, selector));
    const taken = new Set(avoided.map(({ node }) => node));
    return [
      { reason: 'no other node is schedulable', allows: () => true },
      { reason: 'their volumes are on that node alone', allows: (node) => meetsAll(volumes, node) },
      {
        reason: 'no other node has the labels that they ask for',
        allows: (node) => meetsAll(affinities, node),
      },
      {
        reason: 'every other node is tainted',
        allows: ({ taints }) => taints.every((taint) => tolerates(tolerations, taint)),
      },
      { reason: 'their anti-affinity rules out every other node', allows: ({ name }) => !taken.has(name) },
      { reason: NO_ROOM, allows: ({ name }) => covers(free.get(name) ?? {}, requests) },
    ];
  };

  // Thousands of replicas share a placement, so judge them together: two fitting nodes are enough for all.
  const alike = groupedBy(leaving, ({ placement }) => placement);
  return [...alike].flatMap(([placement, pods]) => {
    if (!placement) return [];
    const groups = groupedBy(pods, (pod) => JSON.stringify([pod.namespace, volumesOf(pod)]));
    return [...groups.values()].flatMap((same) => {
      const volumes = volumesOf(same[0]);
      // Try only the nodes that can mount the volume, plus any two, so that the first rule sees that others exist.
      const mounts = volumes[0]?.flatMap((term) => nodeIndex.selectedBy(term));
      const worthTrying = mounts ? [...new Set([...nodes.slice(0, 2), ...mounts])] : nodes;
      return strandedBy(rulesFor(same[0], placement, volumes), same, worthTrying);
    });
  });
}

function strandedBy(rules: Rule[], pods: Pod[], nodes: SchedulableNode[]): Stranded[] {
  /** After each rule, up to two of the nodes that are left. */
  const left = rules.map((): string[] => []);
  for (const node of nodes) {
    const failed = rules.findIndex(({ allows }) => !allows(node));
    for (const names of left.slice(0, failed < 0 ? undefined : failed))
      if (names.length < 2) names.push(node.name);
    if (left.at(-1)?.length === 2) return [];
  }
  return pods.flatMap((pod) => {
    const rule = rules[left.findIndex((names) => names.every((name) => name === pod.node))];
    return rule ? [{ pod, reason: rule.reason }] : [];
  });
}

function freeOn(nodes: SchedulableNode[], pods: Pod[]): Map<string, Resources> {
  const free = new Map(nodes.map(({ name, allocatable }) => [name, { ...allocatable }]));
  for (const { node, placement } of pods) {
    const resources = free.get(node) ?? {};
    for (const [name, amount = 0] of Object.entries(placement?.requests ?? {})) {
      resources[name] = (resources[name] ?? 0) - amount;
    }
  }
  return free;
}

/** Sums of fractions of a core are not exact. */
function covers(free: Resources, requests: Resources): boolean {
  return Object.entries(requests).every(
    ([name, amount = 0]) => amount === 0 || (free[name] ?? 0) >= amount - 1e-6,
  );
}

function meetsAll(affinities: NodeTerms[], { labels }: SchedulableNode): boolean {
  return affinities.every((terms) => terms.some((term) => selects(term, labels)));
}

function tolerates(tolerations: Placement['tolerations'], taint: Taint): boolean {
  if (taint.effect === 'PreferNoSchedule') return true;
  return tolerations.some(
    ({ key, operator, value = '', effect }) =>
      (!effect || effect === taint.effect) &&
      (operator === 'Exists'
        ? !key || key === taint.key
        : key === taint.key && value === (taint.value ?? '')),
  );
}
