/** Only warns of unused settings, since users rerun the same belay.yaml on a cluster that has since been upgraded. */
import type { ClusterState } from '../facts/cluster-state.ts';
import type { Finding } from '../findings/finding.ts';
import { listSome } from '../format.ts';
import { stopsOf } from '../operations/upgrade/hops.ts';
import { isFinished } from '../operations/upgrade/nodes-to-visit.ts';
import { plannedRuntimeOf, replacesSystem, stepOf } from '../plan/node-plan.ts';
import type { Plan } from '../plan/plan.ts';
import type { PlanReport } from '../plan/report.ts';

export function checkUnusedSettings(state: ClusterState, plan: Plan): Finding[] {
  return [...checkReboot(state), ...checkVia(state), ...checkChecksum(state, plan)];
}

function checkReboot(state: ClusterState): Finding[] {
  if (state.spec.reboot !== 'always') return [];
  const names = state.nodes
    .filter((node) => node.os === 'linux' && !node.isLeftOut && isFinished(node, state))
    .map(({ name }) => name);
  if (names.length === 0) return [];
  return [
    {
      id: 'reboot-unused',
      severity: 'warning',
      message: `--reboot always has no effect on ${listSome(names)}: belay reboots only the nodes that it changes`,
      remedy: 'leave --reboot out; to reboot the other nodes: belay reboot --limit NODES',
    },
  ];
}

/** Makes `reboot-unused` a blocker if --reboot would reboot no node, since exit code 0 would suggest a reboot. */
export function requireSomeReboot({ plan, findings }: PlanReport): void {
  if (plan.nodePlans.some((nodePlan) => stepOf(nodePlan, 'reboot') ?? replacesSystem(nodePlan))) return;
  const index = findings.findIndex(({ id }) => id === 'reboot-unused');
  const [warning] = index < 0 ? [] : findings.splice(index, 1);
  if (warning) findings.unshift({ ...warning, severity: 'blocker' });
}

function checkVia(state: ClusterState): Finding[] {
  const stops = stopsOf(state).flatMap(({ version }) => version ?? []);
  const unused = (state.spec.via ?? []).filter((version) => !stops.includes(version));
  if (unused.length === 0) return [];
  const way = stops.length > 0 ? `passes through ${stops.join(', ')}` : 'has no intermediate hop';
  return [unusedSetting(`--via names ${unused.join(', ')}, but this upgrade ${way}`)];
}

/** Without --runtime-version only CRI-O is upgraded, so the checksum is unused for any other runtime. */
function checkChecksum({ spec }: ClusterState, { nodePlans }: Plan): Finding[] {
  const { sha256, version } = spec.runtime;
  if (!sha256 || version || nodePlans.some((nodePlan) => plannedRuntimeOf(nodePlan)?.installs)) return [];
  return [
    unusedSetting('--runtime-sha256 is given, but no --runtime-version, so the runtime stays as it is'),
  ];
}

function unusedSetting(message: string): Finding {
  return { id: 'setting-unused', severity: 'warning', message, remedy: 'correct it, or leave it out' };
}
