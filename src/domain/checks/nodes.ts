import { DISTRIBUTIONS } from '../distributions/index.ts';
import type { ClusterState, InspectedNode } from '../facts/cluster-state.ts';
import type { Finding } from '../findings/finding.ts';
import { listSome } from '../format.ts';
import { groupedBy } from '../group-by.ts';
import { nodesToVisit } from '../operations/upgrade/nodes-to-visit.ts';
import { replacesSystem } from '../plan/node-plan.ts';
import type { Plan } from '../plan/plan.ts';
import { canRehearse } from '../plan/rehearsal.ts';
import { isCordonedByBelay } from '../rollout/max-unavailable.ts';
import { checkDisks } from './disks.ts';
import { checkKubeletStart } from './kubelet-start.ts';
import { ifNotRun } from './not-run.ts';
import { plannedNodesOf, type PlannedNode } from './planned-node.ts';
import { checkRejections } from './rejections.ts';
import { checkRestart } from './restart.ts';
import { checkRuntimeFit } from './runtime-fit.ts';
import { checkClocks, checkSystem } from './system.ts';

/** These checks run when the plan is made, and again just before the node's visit. */
export function checkPlannedNode(planned: PlannedNode): Finding[] {
  const found = [checkDisks, checkSystem, checkRestart].flatMap((check) => check(planned));
  return [
    ...found,
    ...checkRejections(planned, found),
    ...checkKubeletStart(planned, found),
    ...checkFatal(planned),
  ];
}

function checkFatal(planned: PlannedNode): Finding[] {
  return DISTRIBUTIONS.flatMap((each) => each.checkFatal?.(planned) ?? []);
}

export function checkNodes(state: ClusterState, plan: Plan): Finding[] {
  const byNode = [...groupedBy(plannedNodesOf(state, plan), ([{ name }]) => name).values()];
  return [
    ...byNode.flatMap(checkVisits),
    ...checkClocks(byNode.map(([[, first]]) => first)),
    ...nodesToVisit(state).flatMap(({ name, host }) => [
      ...ifNotRun(host?.conditions, 'its disks, certificates and settings', name),
      ...ifNotRun(host?.intended, 'hand edits to its manifests', name),
    ]),
  ];
}

/** A finding that several hops share is reported once, for the first hop. */
function checkVisits(visits: [InspectedNode, PlannedNode][]): Finding[] {
  const told = new Set<string>();
  return visits.flatMap(([node, planned]) => {
    const keyOf = ({ id, severity, subject, message }: Finding): string =>
      [id, severity, subject, message.replaceAll(planned.nodePlan.kubeletTo, '')].join(' ');
    const findings = checkVisit(node, planned).filter((finding) => !told.has(keyOf(finding)));
    for (const finding of findings) told.add(keyOf(finding));
    return findings;
  });
}

function checkVisit(node: InspectedNode, planned: PlannedNode): Finding[] {
  return [
    // Taking over a half-upgraded node repairs its files, so only the fatal checks apply: kubeadm still runs there.
    ...(isCordonedByBelay(node)
      ? checkFatal(planned)
      : [...checkPlannedNode(planned), ...checkChanges(node, planned)]),
    ...DISTRIBUTIONS.flatMap((each) => each.checkNode?.(planned) ?? []),
    ...checkRuntimeFit(node, planned),
    ...(canRehearse(planned) ? [] : notRehearsed(planned)),
  ];
}

/** Warns of kubelet settings that were edited after the kubelet started, and so have never been tried. */
function checkChanges(
  { name: node, host }: InspectedNode,
  { conditions: { kubelet } }: PlannedNode,
): Finding[] {
  if (!kubelet?.runningFlags || !host?.kubelet) return [];
  const { flags, runningFlags, configPath, configModifiedMs } = kubelet;
  const [next, running] = [flags, runningFlags].map(
    (all) => new Set(all.map(({ name, value }) => `${name}=${value}`)),
  );
  const differing = [...flags, ...runningFlags].filter(({ name, value }) => {
    return !(next?.has(`${name}=${value}`) && running?.has(`${name}=${value}`));
  });
  const changed = [
    ...new Set(differing.map(({ name }) => `--${name}`)),
    // Both times are rounded down to a second.
    ...(configModifiedMs > host.kubelet.startedAtMs + 1000 ? [configPath] : []),
  ];
  if (changed.length === 0) return [];
  const message = `${listSome(changed)} changed after its kubelet started, and will take effect at its next start`;
  const remedy = 'test that change first, on its own: systemctl daemon-reload; systemctl restart kubelet';
  return [{ id: 'kubelet-settings-changed', severity: 'warning', node, message, remedy }];
}

function notRehearsed({ name: node, nodePlan, facts }: PlannedNode): Finding[] {
  if (!replacesSystem(nodePlan) && facts.layout.supervisor !== 'container') return [];
  const message = 'what the new version rejects: not checked, as its programs come in an image';
  const remedy = replacesSystem(nodePlan)
    ? 'try the image on one node first'
    : 'none needed: staging checks that before any change';
  return [{ id: 'check-not-run', severity: 'info', node, message, remedy }];
}
