/** The upgrade of etcd members that systemd or Docker runs. Their hosts are not drained, and need not be Nodes. */
import { bundledEtcdOf } from '../../distributions/index.ts';
import {
  isStacked,
  leastEtcdFor,
  memberHostsOf,
  memberVersionsOf,
  type MemberHost,
} from '../../etcd/hosts.ts';
import type { ClusterState } from '../../facts/cluster-state.ts';
import type { NodePlan } from '../../plan/node-plan.ts';
import { byName, type DraftVisit } from '../../plan/rows.ts';
import type { Step } from '../../plan/steps.ts';
import { isOlder, oldest } from '../../version.ts';

/** The target for a host etcd that is too old for the new Kubernetes. etcd advises it as the last stop before 3.6. */
const FALLBACK_ETCD = '3.5.32';

/** The version to upgrade such members to. Undefined unless the user or the new Kubernetes asks for one. */
export function etcdTargetOf(state: ClusterState): string | undefined {
  const { to, etcd } = state.spec;
  if (isStacked(state)) return undefined;
  const bundled = bundledEtcdOf(state);
  if (bundled) return bundled.targetOf(state).version;
  const running = oldest(memberVersionsOf(state));
  return etcd?.version ?? (to && running && isOlder(running, leastEtcdFor(to)) ? FALLBACK_ETCD : undefined);
}

export function membersToUpgrade(state: ClusterState): MemberHost[] {
  const to = etcdTargetOf(state);
  return to === undefined ? [] : memberHostsOf(state).filter(({ member }) => member.version !== to);
}

/** The leader goes last. The first visit takes the etcd snapshot. */
export function planMembers(state: ClusterState, snapshot: Step | undefined): DraftVisit[] {
  const to = etcdTargetOf(state) ?? '';
  const image = bundledEtcdOf(state)?.targetOf(state).image;
  const hosts = membersToUpgrade(state).sort(
    (a, b) => Number(a.member.isLeader) - Number(b.member.isLeader) || byName(a, b),
  );
  const acquireSlot: Step = { kind: 'acquire-etcd-slot', nextLeader: hosts.at(-1)?.member.id };
  return hosts.map(({ name, address, facts, member }, index) => {
    const kubelet = state.nodes.find((node) => node.name === name)?.kubeletVersion ?? '';
    const restart: Step[] = [
      { kind: 'restart-etcd', from: member.version ?? 'unknown', to, memberId: member.id, image },
      { kind: 'prove-member' },
    ];
    const nodePlan: NodePlan = {
      operation: 'etcd-upgrade',
      course: 'etcd-member',
      role: 'etcd',
      arch: facts.arch,
      kubeletFrom: kubelet,
      kubeletTo: kubelet,
      steps: [
        { kind: 'stage', steers: false },
        acquireSlot,
        ...(snapshot && index === 0 ? [snapshot, acquireSlot] : []),
        ...restart,
      ],
      rollback: restart,
    };
    return { node: { name, address }, nodePlan };
  });
}
