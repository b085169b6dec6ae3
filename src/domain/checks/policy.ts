import { needsKubernetes, type ClusterState } from '../facts/cluster-state.ts';
import type { Finding } from '../findings/finding.ts';
import { count, formatDuration, listSome } from '../format.ts';
import { tokenProblem, allGatesOf } from '../integrations/integrations.ts';
import { membersToUpgrade } from '../operations/etcd-upgrade/planner.ts';
import { isTooFarBehind } from '../operations/upgrade/hops.ts';
import { usualDurationMs } from '../plan/node-plan.ts';
import type { Plan } from '../plan/plan.ts';
import { isNamedBy } from '../rollout/pools.ts';
import { nextOpening } from '../rollout/windows.ts';
import { blocker } from './blocker.ts';
import { checkUnusedSettings } from './unused-settings.ts';

/** Maintenance windows repeat weekly, so any week serves for the check. */
const SOME_MONDAY_MS = Date.UTC(2024, 0, 1);

/** Checks that the rollout settings, such as --limit, windows and health gates, can be met. */
export function checkPolicy(state: ClusterState, plan: Plan): Finding[] {
  return [
    ...checkSelectors(state),
    ...checkLimit(state),
    ...checkWindows(state, plan),
    ...checkHealthGates(state),
    ...checkUnusedSettings(state, plan),
  ];
}

/** Blocks a selector that matches no node: a typo could make belay drain nodes that the user meant to exclude. */
function checkSelectors({ spec, nodes }: ClusterState): Finding[] {
  const settings = {
    '--limit': spec.limit ?? [],
    poolOrder: spec.poolOrder ?? [],
    maxUnavailablePer: Object.keys(spec.maxUnavailablePer ?? {}).map((label) => `${label}=*`),
  };
  return Object.entries(settings).flatMap(([setting, words]) =>
    words
      .filter((word) => !nodes.some((node) => isNamedBy(word.replace(/^!/, ''), node)))
      .map((subject) => ({
        ...blocker(
          'choice-matches-nothing',
          `${setting} has ${subject}, which is no node's name, label or group`,
          'see: kubectl get nodes --show-labels',
        ),
        subject,
      })),
  );
}

function checkLimit(state: ClusterState): Finding[] {
  const {
    spec: { to },
    nodes,
  } = state;
  const members = membersToUpgrade(state).map(({ name }) => name);
  const out = nodes.filter(({ isLeftOut, os }) => isLeftOut && os === 'linux');
  if (out.length === 0) return [];
  const needed = out.filter((node) => {
    if (members.includes(node.name)) return true;
    return node.role === 'control-plane'
      ? needsKubernetes(node, to)
      : to !== undefined && isTooFarBehind(node.kubeletVersion, to);
  });
  const names = (some: typeof nodes): string => listSome(some.map(({ name }) => name));
  if (needed.length > 0) {
    const message = `--limit leaves out ${names(needed)}, which must be upgraded with the rest`;
    return [
      blocker('limit-breaks-skew', message, 'add them; --limit control-plane moves the control plane alone'),
    ];
  }
  const message = `--limit leaves ${count(out.length, 'node')} alone: ${names(out)}`;
  return [
    {
      id: 'nodes-left-out',
      severity: 'info',
      message,
      remedy: 'the same command with no --limit visits those that need it',
    },
  ];
}

function checkWindows({ spec: { windows } }: ClusterState, { nodePlans }: Plan): Finding[] {
  const longestMs = Math.max(0, ...nodePlans.map(usualDurationMs));
  if (!windows || nextOpening(windows, SOME_MONDAY_MS, longestMs)) return [];
  return [
    blocker(
      'windows-too-short',
      `no maintenance window is as long as the ${formatDuration(longestMs)} that a node takes`,
      'give a longer window',
    ),
  ];
}

function checkHealthGates({ spec }: ClusterState): Finding[] {
  return allGatesOf(spec).flatMap((gate) => {
    const problem = gate.kind !== 'command' && gate.token && tokenProblem(gate.url);
    return problem ? [blocker('gate-token-exposed', problem.message, problem.remedy)] : [];
  });
}
