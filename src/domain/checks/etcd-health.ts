import { unlessFailed } from '../errors.ts';
import { membersOf } from '../etcd/hosts.ts';
import type { ClusterState } from '../facts/cluster-state.ts';
import type { Finding } from '../findings/finding.ts';
import { formatBytes } from '../format.ts';
import { visitPhasesOf, type Plan } from '../plan/plan.ts';
import { blocker } from './blocker.ts';

const DEFAULT_QUOTA_BYTES = 2 * 2 ** 30;
const NEARLY_FULL = 0.8;
const SHRINK = 'on one member at a time: etcdctl defrag';

export function checkEtcdHealth(state: ClusterState, plan: Plan): Finding[] {
  if (visitPhasesOf(plan).length === 0) return [];
  const alarms = membersOf(state).flatMap(({ errors = [] }) =>
    errors.flatMap((error) => /alarm:\s*(\w+)/.exec(error)?.[1] ?? []),
  );
  return [
    ...[...new Set(alarms)].map((alarm) => {
      const cure = alarm === 'NOSPACE' ? SHRINK : 'replace the member that etcdctl alarm list names';
      return blocker(
        'etcd-alarm',
        `etcd has raised the alarm ${alarm}, and takes no writes`,
        `${cure}; then: etcdctl alarm disarm`,
      );
    }),
    ...checkMembers(state),
  ];
}

function checkMembers({ nodes }: ClusterState): Finding[] {
  return nodes.flatMap(({ name: node, host }): Finding[] => {
    const etcd = unlessFailed(host?.conditions)?.etcd;
    const size = host?.etcd?.members.find(({ isOwn }) => isOwn)?.sizeBytes;
    if (!etcd || size === undefined) return [];
    const { quotaBytes = DEFAULT_QUOTA_BYTES, isStale } = etcd;
    const findings: Finding[] = [];
    if (size > NEARLY_FULL * quotaBytes) {
      const message = `its etcd is near its quota of ${formatBytes(quotaBytes)}, past which it takes no writes`;
      const remedy = `${SHRINK}; or raise --quota-backend-bytes`;
      findings.push({
        id: 'etcd-nearly-full',
        severity: 'warning',
        node,
        message,
        seen: [formatBytes(size)],
        remedy,
      });
    }
    if (isStale) {
      const message = 'its etcd binary has been replaced, but the old one still runs';
      const remedy =
        'check that etcd --version is the one you want, then on one host at a time: systemctl restart etcd';
      findings.push({ id: 'etcd-not-restarted', severity: 'warning', node, message, remedy });
    }
    return findings;
  });
}
