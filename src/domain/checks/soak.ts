/** Whether the control plane can soak: run the new version so that it can be rolled back with every write kept. */
import { unlessFailed } from '../errors.ts';
import type { ClusterState, InspectedNode } from '../facts/cluster-state.ts';
import type { Flag } from '../facts/flags-and-config.ts';
import type { Finding } from '../findings/finding.ts';
import { listSome } from '../format.ts';
import { isPartlyCommitted } from '../operations/upgrade/soak.ts';
import { movesControlPlane, runsKubeadm } from '../plan/node-plan.ts';
import type { Plan } from '../plan/plan.ts';
import { minorOf, sameMinor, seriesOf } from '../version.ts';
import { blocker } from './blocker.ts';
import { ifNotRun, orNone } from './not-run.ts';

/** 1.31 has the flag, but can emulate only itself. */
const EMULATES_FROM_MINOR = 32;
const LEAVE_OUT = 'leave out --control-plane-soak';

export function checkSoak(state: ClusterState, plan: Plan): Finding[] {
  if (state.spec.controlPlaneSoakMs === undefined) return [];
  const what = 'whether the control plane has alpha feature gates';
  return [...obstaclesToSoak(state, plan), ...ifNotRun(state.preflight?.alphaGates, what)];
}

/** What stands in the way of a soak, whether or not one is asked for. */
export function obstaclesToSoak(state: ClusterState, { nodePlans }: Plan): Finding[] {
  const moves = nodePlans.filter(movesControlPlane);
  if (!moves.every(runsKubeadm))
    return [blocker('soak-unsupported', 'only a control plane that kubeadm writes can soak', LEAVE_OUT)];

  const hops = new Map(moves.map(({ controlPlaneFrom = '', kubeletTo }) => [kubeletTo, controlPlaneFrom]));
  const minors = [...hops].filter(([to, from]) => !sameMinor(from, to));
  if (minors.length === 0) return [];
  return [
    ...minors.flatMap(([to, from]) => ofHop(from, to, state)),
    ...state.nodes.flatMap((node) => ofNode(node, state)),
  ];
}

function ofHop(from: string, to: string, state: ClusterState): Finding[] {
  if (minorOf(to) < EMULATES_FROM_MINOR) {
    const message = `${to} cannot emulate ${seriesOf(from)}: the first release that can emulate an older one is 1.${EMULATES_FROM_MINOR}`;
    return [
      blocker(
        'soak-unsupported',
        message,
        `${LEAVE_OUT} until the cluster runs 1.${EMULATES_FROM_MINOR - 1}`,
      ),
    ];
  }
  if (!isPartlyCommitted(state, to)) return [];
  const message = `a part of the control plane already runs ${seriesOf(to)} with no emulation, so this hop has no soak`;
  return [{ id: 'soak-skipped', severity: 'warning', message, remedy: 'only belay restore goes back' }];
}

function ofNode(node: InspectedNode, { preflight }: ClusterState): Finding[] {
  const flags = controlPlaneFlagsOf(node);
  if (flags.some(({ name }) => name === 'emulated-version')) {
    const message = 'its control plane has an --emulated-version of its own';
    return [blocker('soak-unsupported', message, `take that flag out, or ${LEAVE_OUT}`, node.name)];
  }
  const gates = ['AllAlpha', ...orNone(preflight?.alphaGates)];
  const alpha = new Set([
    ...switchedOn(flags, 'feature-gates').filter((name) => gates.includes(name)),
    ...switchedOn(flags, 'runtime-config').filter((name) => /alpha|^api\/all$/.test(name)),
  ]);
  if (alpha.size === 0) return [];
  const message = `its control plane enables ${listSome([...alpha])}, and emulation does not cover what is alpha`;
  const remedy = `switch that off, or ${LEAVE_OUT}: the old version may not read what the new one stores`;
  return [{ ...blocker('soak-alpha', message, remedy, node.name), subject: [...alpha].join(', ') }];
}

/** The flags of the node's API server, controller manager and scheduler. */
export function controlPlaneFlagsOf({ host }: InspectedNode): Flag[] {
  const manifests = unlessFailed(host?.conditions)?.manifests ?? {};
  return Object.entries(manifests).flatMap(([name, manifest]) =>
    name === 'etcd' ? [] : (manifest?.flags ?? []),
  );
}

/** The names that a flag such as `--feature-gates=A=true,kube:B=false` switches on. */
function switchedOn(flags: Flag[], flag: string): string[] {
  return flags
    .flatMap(({ name, value }) => (name === flag ? value.split(',') : []))
    .map((pair) => pair.trim().replace(/^\w*:/, '').split('='))
    .flatMap(([name = '', value = 'true']) => (/^(f|false|0)$/i.test(value) ? [] : name));
}
